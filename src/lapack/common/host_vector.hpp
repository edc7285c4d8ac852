// Short vectors between device memory and the host, for work that is not worth a kernel. These
// block.
#pragma once

#include <vector>

#include "kernels/elementwise/elementwise.hpp"
#include "lapack/common/read_back.hpp"

namespace hyla::lapack {

template <typename T>
std::vector<T> download(runtime::Queue& queue, Vector<const T> x) {
  return read_back<T>(queue, x.size, [&](T* packed) {
    kernels::copy(queue, as_column(x), column_major(packed, x.size, 1, x.size));
  });
}

template <typename T>
void upload(runtime::Queue& queue, const std::vector<T>& values, Vector<T> x) {
  const runtime::Scratch packed(queue, x.size * sizeof(T));
  runtime::copy_bytes(queue.stream(), values.data(), packed.as<T>(), x.size * sizeof(T));
  queue.stream().synchronize();
  kernels::copy(queue, column_major(packed.as<const T>(), x.size, 1, x.size), as_column(x));
}

/// Multiplies each row of C by its factor.
template <typename T>
void scale_rows(runtime::Queue& queue, const std::vector<T>& factors, Matrix<T> c) {
  const runtime::Scratch room(queue, c.rows * sizeof(T));
  const Vector<T> column{room.as<T>(), c.rows};
  upload(queue, factors, column);
  kernels::scale_rows(queue, as_column(column), c);
}

}  // namespace hyla::lapack
