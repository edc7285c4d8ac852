#include "matrix_market.hpp"

#include <algorithm>
#include <cmath>
#include <iomanip>
#include <sstream>
#include <stdexcept>
#include <string>
#include <vector>

#include "text.hpp"

namespace {

using hyla::Index;
using Fields = std::vector<std::string_view>;

template <typename... Parts>
[[noreturn]] void refuse(const Parts&... parts) {
  std::ostringstream message;
  message << std::setprecision(15);
  (message << ... << parts);
  throw std::runtime_error(message.str());
}

class Parser {
 public:
  explicit Parser(std::string_view text) : rest_(text) {}

  SymmetricMatrix parse() {
    read_banner();
    SymmetricMatrix a = read_size();
    if (coordinate_) {
      read_coordinates(a);
    } else {
      read_array(a);
    }
    if (!next_record().empty()) {
      fail("there are more entries than the ", entries_, " that the header calls for");
    }
    mirror(a);
    return a;
  }

 private:
  template <typename... Parts>
  [[noreturn]] void fail(const Parts&... parts) const {
    refuse("line ", line_number_, ": ", parts...);
  }

  std::string_view next_line() {
    const std::string_view line = rest_.substr(0, rest_.find('\n'));
    rest_.remove_prefix(std::min(line.size() + 1, rest_.size()));
    ++line_number_;
    return line;
  }

  /// The next line that holds more than a comment; nothing at the end of the file.
  Fields next_record() {
    Fields fields;
    while (fields.empty() && !rest_.empty()) {
      const std::string_view line = next_line();
      fields = split_fields(line.substr(0, line.find_first_of("%#")));
    }
    return fields;
  }

  Fields next_entries(Index seen) {
    Fields fields = next_record();
    if (fields.empty()) {
      fail("the file ends after ", seen, " of its ", entries_, " entries");
    }
    return fields;
  }

  void expect(const Fields& fields, std::size_t count, const char* what) const {
    if (fields.size() != count) {
      fail("expected ", what, ", but found ", fields.size(),
           fields.size() == 1 ? " field" : " fields");
    }
  }

  [[nodiscard]] double number(std::string_view field) const {
    constexpr std::size_t longest_quote = 40;
    const std::optional<double> value = parse_number(field);
    if (!value || !std::isfinite(*value)) {
      const bool comma = field.find(',') != std::string_view::npos;
      fail("'", field.substr(0, longest_quote), "' is not a finite number",
           comma ? "; write numbers with a decimal point and no commas" : "");
    }
    return *value;
  }

  [[nodiscard]] Index whole_number(std::string_view field) const {
    constexpr double largest = 1e15;
    const double value = number(field);
    if (value != std::floor(value) || value < 0 || value > largest) {
      fail("'", field, "' is not a size or an index");
    }
    return static_cast<Index>(value);
  }

  void read_banner() {
    constexpr std::string_view mark = "%matrixmarket";
    if (rest_.empty()) {
      refuse("the file is empty");
    }
    std::string line;
    while (line.find(mark) == std::string::npos) {
      if (rest_.empty()) {
        refuse(
            "line 1: expected a banner such as '%%MatrixMarket matrix coordinate real symmetric'");
      }
      line = lower_case(next_line());
    }
    std::replace(line.begin(), line.end(), ',', ' ');  // a spreadsheet pads its rows with them
    const Fields words = split_fields(std::string_view(line).substr(line.find(mark)));
    if (words.size() < 5) {  // any more are a remark
      fail("expected '%%MatrixMarket matrix FORMAT FIELD SYMMETRY'");
    }
    const auto require = [&](std::string_view word, const Fields& good, const char* wanted) {
      if (std::find(good.begin(), good.end(), word) == good.end()) {
        fail("the banner says '", word, "', but ", wanted);
      }
    };
    require(words[1], {"matrix"}, "only a matrix can be read");
    require(words[2], {"coordinate", "array"}, "the format must be coordinate or array");
    require(words[3], {"real", "double", "integer", "unsigned-integer"},
            "the entries must have real or integer values");
    require(words[4], {"general", "symmetric", "hermitian"},
            "the matrix must be symmetric or general");
    coordinate_ = words[2] == "coordinate";
    one_triangle_ = words[4] != "general";
  }

  SymmetricMatrix read_size() {
    const Fields size = next_record();
    expect(size, coordinate_ ? 3 : 2, coordinate_ ? "'ROWS COLUMNS ENTRIES'" : "'ROWS COLUMNS'");
    const Index n = whole_number(size[0]);
    if (n != whole_number(size[1]) || n == 0) {
      fail("the matrix is ", size[0], " x ", size[1], ", but must be square and not empty");
    }
    entries_ = coordinate_ ? whole_number(size[2]) : 0;
    try {
      return SymmetricMatrix(n);
    } catch (const std::runtime_error& error) {
      fail(error.what());
    }
  }

  /// Entries come in any order, and repeated ones add up, as in finite-element assembly.
  void read_coordinates(SymmetricMatrix& a) {
    for (Index seen = 0; seen < entries_; ++seen) {
      const Fields entry = next_entries(seen);
      expect(entry, 3, "'ROW COLUMN VALUE'");
      const Index row = whole_number(entry[0]);
      const Index col = whole_number(entry[1]);
      if (std::min(row, col) < 1 || std::max(row, col) > a.order()) {
        fail("entry (", row, ", ", col, ") is outside the matrix: indices run from 1 to ",
             a.order());
      }
      double& sum = a(row - 1, col - 1);
      sum += number(entry[2]);
      if (!std::isfinite(sum)) {
        fail("the values given for entry (", row, ", ", col, ") overflow when added");
      }
    }
  }

  /// Several values to a line are safe in a whole matrix, which reads the same by rows as by
  /// columns. In a triangle they leave the order in doubt.
  void read_array(SymmetricMatrix& a) {
    const Index n = a.order();
    entries_ = one_triangle_ ? n * (n + 1) / 2 : n * n;
    Index row = 0;
    Index col = 0;
    for (Index seen = 0; seen < entries_;) {
      const Fields values = next_entries(seen);
      if (one_triangle_ || seen + std::ssize(values) > entries_) {
        expect(values, one_triangle_ ? 1 : entries_ - seen,
               one_triangle_ ? "one value to a line" : "the last values of the matrix");
      }
      for (const std::string_view value : values) {
        a(row, col) = number(value);
        ++seen;
        if (++row == n) {
          ++col;
          row = one_triangle_ ? col : 0;
        }
      }
    }
  }

  /// A symmetric file may give an entry in either triangle, or in both. Two that are given must
  /// agree, but for the rounding errors of the program that computed them.
  void mirror(SymmetricMatrix& a) const {
    constexpr double tolerance = 1e-12;
    for (Index j = 0; j < a.order(); ++j) {
      for (Index i = j + 1; i < a.order(); ++i) {
        double& below = a(i, j);
        double& above = a(j, i);
        if (below == above) {
          continue;
        }
        if (one_triangle_ && (below == 0 || above == 0)) {
          below += above;
        } else if (std::fabs(below - above) >
                   tolerance * std::sqrt(std::fabs(a(i, i))) * std::sqrt(std::fabs(a(j, j)))) {
          refuse("the matrix is not symmetric: entry (", i + 1, ", ", j + 1, ") is ", below,
                 " but entry (", j + 1, ", ", i + 1, ") is ", above,
                 below == 0 || above == 0
                     ? "; if the file holds one triangle, its banner should say 'symmetric'"
                     : "");
        }
        above = below;
      }
    }
  }

  std::string_view rest_;
  Index line_number_ = 0;
  bool coordinate_ = false;
  bool one_triangle_ = false;
  Index entries_ = 0;
};

}  // namespace

SymmetricMatrix parse_matrix_market(std::string_view text) {
  return Parser(text).parse();
}
