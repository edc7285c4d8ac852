// Lines and numbers, in the forms that editors, spreadsheets and Fortran write them.
#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

/// The contents of a file, or of standard input for "-", as 8-bit text with "\n" after each line.
/// Throws std::runtime_error if it cannot be read, or is not text.
std::string read_text(const std::string& path);

std::string lower_case(std::string_view text);

/// The fields of a line, which blanks, semicolons or commas separate. A comma separates only on a
/// line that has nothing else to do so; elsewhere it stays in its field, as a decimal comma might.
std::vector<std::string_view> split_fields(std::string_view line);

/// The value of a decimal number, Fortran's 1.5D+3 and 1.5+103 included.
std::optional<double> parse_number(std::string_view field);
