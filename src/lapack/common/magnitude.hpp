// How large a matrix in device memory is. An entry's size is |re| + |im|, and a NaN is larger than
// any number. These block, and take no empty matrix.
#pragma once

#include <cmath>
#include <vector>

#include "kernels/elementwise/fold.hpp"
#include "kernels/elementwise/measures.hpp"
#include "lapack/common/read_back.hpp"

namespace hyla::lapack {

/// One for each column.
template <typename T>
std::vector<double> largest_entries(runtime::Queue& queue, Matrix<const T> a) {
  return read_back<double>(queue, a.cols,
                           [&](double* sizes) { kernels::column_maxima(queue, a, sizes); });
}

template <typename T>
double largest_entry(runtime::Queue& queue, Matrix<const T> a) {
  double largest = 0;
  for (const double size : largest_entries(queue, a)) {
    largest = size > largest || std::isnan(size) ? size : largest;
  }
  return largest;
}

/// ‖A‖₁. Unless `fill` is full, A is Hermitian, and only that triangle is read.
template <typename T>
double one_norm(runtime::Queue& queue, Fill fill, Matrix<const T> a) {
  const runtime::Scratch sums(queue, a.cols * sizeof(double));
  kernels::column_sums(queue, fill, a, sums.as<double>());
  return largest_entry<double>(queue, column_major(sums.as<double>(), a.cols, 1, a.cols));
}

}  // namespace hyla::lapack
