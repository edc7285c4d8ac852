// Small tools for the command line and the table.
#pragma once

#include <algorithm>
#include <cstdio>
#include <string>
#include <vector>

namespace hyla::bench {

template <typename... Values>
std::string format(const char* pattern, Values... values) {
  std::string text(std::snprintf(nullptr, 0, pattern, values...), '\0');
  static_cast<void>(std::snprintf(text.data(), text.size() + 1, pattern, values...));
  return text;
}

/// Empty words are left out.
inline std::string join(const std::vector<std::string>& words, const std::string& separator) {
  std::string text;
  for (const std::string& word : words) {
    text += text.empty() || word.empty() ? word : separator + word;
  }
  return text;
}

/// Empty words are kept.
inline std::vector<std::string> split(const std::string& text, char separator) {
  std::vector<std::string> words(1);
  for (const char letter : text) {
    if (letter == separator) {
      words.emplace_back();
    } else {
      words.back() += letter;
    }
  }
  return words;
}

}  // namespace hyla::bench
