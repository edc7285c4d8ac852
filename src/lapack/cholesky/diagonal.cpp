#include "lapack/cholesky/diagonal.hpp"

#include "host/potrf_block.hpp"
#include "kernels/elementwise/elementwise.hpp"
#include "runtime/gpu.hpp"
#include "runtime/timeline.hpp"

namespace hyla::lapack {
namespace {

using runtime::Lane;
using runtime::Span;

void record_failure(runtime::Stream stream, int* mailbox, int* device_info, Index position) {
  runtime::copy_bytes(stream, device_info, mailbox, sizeof(int));
  stream.synchronize();
  if (*mailbox == 0) {
    *mailbox = static_cast<int>(position);
    runtime::copy_bytes(stream, mailbox, device_info, sizeof(int));
  }
}

}  // namespace

template <typename T>
bool DiagonalFactorer::operator()(runtime::Queue& queue, Matrix<T> a, Index offset) const {
  static_assert(diagonal_block<T> <= host::potrf_frame);
  static_assert(sizeof(T[host::potrf_frame][host::potrf_frame]) <= runtime::Gpu::mailbox_bytes);
  if (mailbox == nullptr) {
    kernels::potrf_block(queue, a, device_info, offset);
    return true;
  }
  // Kernels write and read the pinned block directly. Unlike the copy engines they move only the
  // triangle, transpose it if need be, and never queue behind a host matrix's panels.
  const Matrix<T> block = column_major(static_cast<T*>(mailbox), a.rows, a.cols, host::potrf_frame);
  kernels::copy<T, T>(queue, a, block, Fill::lower);
  queue.stream().synchronize();
  int info = 0;
  {
    const Span span(Lane::cpu, "diagonal block");
    info = host::potrf_block(block.data, static_cast<int>(a.rows));
  }
  kernels::copy<T, T>(queue, block, a, Fill::lower);
  if (info != 0) {
    record_failure(queue.stream(), static_cast<int*>(mailbox), device_info, offset + info);
  }
  return info == 0;
}

#define HYLA_INSTANTIATE(T) \
  template bool DiagonalFactorer::operator()(runtime::Queue&, Matrix<T>, Index) const;
HYLA_FOR_EACH_PRECISION(HYLA_INSTANTIATE)

}  // namespace hyla::lapack
