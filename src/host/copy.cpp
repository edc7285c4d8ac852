#include "host/copy.hpp"

#include <algorithm>

namespace hyla::host {
namespace {

constexpr Index tile = 32;  // a transposed tile stays in the first-level cache

template <typename T>
void copy_by_tiles(In<T> from, Matrix<T> to) {
  for (Index left = 0; left < to.cols; left += tile) {
    const Index right = std::min(left + tile, to.cols);
    for (Index top = 0; top < to.rows; top += tile) {
      const Index bottom = std::min(top + tile, to.rows);
      for (Index col = left; col < right; ++col) {
        for (Index row = top; row < bottom; ++row) {
          to(row, col) = from.value(row, col);
        }
      }
    }
  }
}

}  // namespace

template <typename T>
void copy(In<T> from, Matrix<T> to) {
  if (to.empty()) {
    return;
  }
  if (to.row_step != 1) {
    from = from.t();
    to = to.t();
  }
  if (from.row_step != 1 || from.conjugated) {
    copy_by_tiles(from, to);
    return;
  }
  for (Index col = 0; col < to.cols; ++col) {
    std::copy_n(&from(0, col), to.rows, &to(0, col));
  }
}

#define HYLA_INSTANTIATE(T) template void copy(In<T>, Matrix<T>);
HYLA_INSTANTIATE(int)
HYLA_FOR_EACH_PRECISION(HYLA_INSTANTIATE)

}  // namespace hyla::host
