#pragma once

#include <string_view>

#include "symmetric_matrix.hpp"

/// Reads a real symmetric matrix from the text of a Matrix Market file, as `read_text` gives it.
/// Throws std::runtime_error, naming the line or the entry, if it is not one.
SymmetricMatrix parse_matrix_market(std::string_view text);
