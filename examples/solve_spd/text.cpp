#include "text.hpp"

#include <algorithm>
#include <array>
#include <cctype>
#include <cerrno>
#include <cstdio>
#include <cstdlib>
#include <memory>
#include <stdexcept>
#include <system_error>
#include <utility>

namespace {

using namespace std::string_view_literals;

std::string read_bytes(std::FILE* file) {
  std::string bytes;
  std::array<char, 1 << 16> chunk{};
  while (file != nullptr && std::feof(file) == 0 && std::ferror(file) == 0) {
    bytes.append(chunk.data(), std::fread(chunk.data(), 1, chunk.size(), file));
  }
  if (file == nullptr || std::ferror(file) != 0) {
    throw std::runtime_error(std::generic_category().message(errno));
  }
  return bytes;
}

/// Keeps the ASCII of UTF-16 text, which is what Windows PowerShell's `>` writes.
std::string narrow(std::string_view bytes, bool little_endian) {
  std::string text;
  for (std::size_t i = 0; i + 1 < bytes.size(); i += 2) {
    const char low = bytes[little_endian ? i : i + 1];
    const char high = bytes[little_endian ? i + 1 : i];
    text += high == 0 ? low : '?';
  }
  return text;
}

std::string decode(std::string bytes) {
  for (const std::string_view magic : {"\x1f\x8b"sv, "BZh"sv, "PK\3\4"sv, "\xfd\x37zXZ"sv}) {
    if (bytes.starts_with(magic)) {
      throw std::runtime_error("the file is compressed; unpack it first");
    }
  }
  if (bytes.starts_with("\xff\xfe") || bytes.starts_with("\xfe\xff")) {
    return narrow(std::string_view(bytes).substr(2), bytes[0] == '\xff');
  }
  if (bytes.find('\0') != std::string::npos) {
    throw std::runtime_error("the file is not text");
  }
  return bytes;
}

void replace_all(std::string& text, std::string_view from, std::string_view to) {
  std::string changed;
  std::size_t done = 0;
  for (std::size_t at = text.find(from); at != std::string::npos; at = text.find(from, done)) {
    changed.append(text, done, at - done).append(to);
    done = at + from.size();
  }
  if (done > 0) {
    text = std::move(changed.append(text, done));
  }
}

std::vector<std::string_view> split_at(std::string_view line, std::string_view separators) {
  std::vector<std::string_view> fields;
  for (std::size_t start = line.find_first_not_of(separators); start != std::string_view::npos;) {
    const std::size_t end = line.find_first_of(separators, start);
    fields.push_back(line.substr(start, end - start));
    start = line.find_first_not_of(separators, end);
  }
  return fields;
}

}  // namespace

std::string read_text(const std::string& path) {
  const std::unique_ptr<std::FILE, int (*)(std::FILE*)> file(
      std::fopen(path == "-" ? "/dev/stdin" : path.c_str(), "rb"), std::fclose);
  std::string text = decode(read_bytes(file.get()));
  replace_all(text, "\r\n", "\n");
  replace_all(text, "\r", "\n");
  replace_all(text, "\x1a", "");           // DOS's end of file
  replace_all(text, "\xef\xbb\xbf", "");   // byte-order mark
  replace_all(text, "\xc2\xa0", " ");      // no-break space
  replace_all(text, "\xe2\x88\x92", "-");  // typographic minus
  if (!text.empty() && text.back() != '\n') {
    text += '\n';
  }
  return text;
}

std::string lower_case(std::string_view text) {
  std::string lowered(text);
  std::transform(text.begin(), text.end(), lowered.begin(),
                 [](unsigned char letter) { return static_cast<char>(std::tolower(letter)); });
  return lowered;
}

std::vector<std::string_view> split_fields(std::string_view line) {
  std::vector<std::string_view> fields = split_at(line, " \t\f;,\"");
  const bool commas_suffice = split_at(line, ",").size() >= fields.size();
  return commas_suffice ? fields : split_at(line, " \t\f;\"");
}

std::optional<double> parse_number(std::string_view field) {
  std::string text = lower_case(field);
  if (text.empty() || text.find_first_not_of("0123456789+-.ed") != std::string::npos) {
    return std::nullopt;
  }
  std::replace(text.begin(), text.end(), 'd', 'e');
  // Fortran drops the letter from an exponent of three digits.
  const std::size_t sign = text.find_first_of("+-", 1);
  if (sign != std::string::npos && sign + 4 == text.size() && text.find('.') < sign &&
      text[sign - 1] != 'e') {
    text.insert(sign, 1, 'e');
  }
  char* end = nullptr;
  const double value = std::strtod(text.c_str(), &end);
  return *end == '\0' ? std::optional(value) : std::nullopt;
}
