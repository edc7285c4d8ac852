// What the examples share: one optional size on the command line, and a verdict as exit status.
#pragma once

#include <hyla/hyla.hpp>

#include <charconv>
#include <cstdio>
#include <exception>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

namespace example {

using hyla::Index;

constexpr int passed = 0;
constexpr int failed = 1;
constexpr int skipped = 77;

/// A zeroed column-major matrix in ordinary memory.
template <typename T>
class HostMatrix {
 public:
  HostMatrix(Index rows, Index cols) : entries_(rows * cols), rows_(rows), cols_(cols) {}

  hyla::HostView<T> view() { return {entries_.data(), rows_, cols_}; }
  hyla::HostVectorView<T> vector() { return view().column(0); }
  T& operator()(Index row, Index col = 0) { return entries_[row + col * rows_]; }

 private:
  std::vector<T> entries_;
  Index rows_;
  Index cols_;
};

template <typename T>
hyla::DeviceMatrix<T> upload(hyla::Context& ctx, hyla::HostView<T> from) {
  hyla::DeviceMatrix<T> to(ctx, from.rows(), from.cols());
  hyla::copy(ctx, from, to.view());
  return to;
}

/// The first argument, a whole number in [least, most], or `usual` if there is none.
inline Index size_argument(int argc, char** argv, Index usual, Index least, Index most) {
  if (argc < 2) {
    return usual;
  }
  const std::string_view text = argv[1];
  Index size = 0;
  const char* const stop = std::from_chars(text.begin(), text.end(), size).ptr;
  if (stop != text.end() || size < least || size > most) {
    throw std::invalid_argument("expected a size from " + std::to_string(least) + " to " +
                                std::to_string(most) + ", not '" + std::string(text) + "'");
  }
  return size;
}

/// Prints a measure of error beside its limit, and returns `passed` or `failed`.
inline int verdict(const char* what, double error, double limit) {
  const bool good = error <= limit;
  std::printf("%s: %.3g (limit %.3g), %s\n", what, error, limit, good ? "right" : "WRONG");
  return good ? passed : failed;
}

inline int skip_without_gpu(const hyla::Context& ctx) {
  std::printf("skipped: this example needs a GPU (%s)\n", ctx.describe().c_str());
  return skipped;
}

/// The whole of main(): turns an exception into a message.
inline int run(int (*body)(int, char**), int argc, char** argv) {
  try {
    return body(argc, argv);
  } catch (const std::exception& error) {
    const std::string_view path = argv[0];
    std::fprintf(stderr, "%s: %s\n", argv[0] + (path.rfind('/') + 1), error.what());
    return failed;
  }
}

}  // namespace example
