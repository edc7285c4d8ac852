#include <cstdint>

#include "blas/gemm_plan.hpp"
#include "blas/level3.hpp"
#include "kernels/elementwise/elementwise.hpp"
#include "kernels/gemm/emulated/emulated.hpp"

namespace hyla::blas {
namespace {

using kernels::Product;

constexpr Index fewest_partners = 3072;
constexpr Index fewest_packed_entries = 1 << 20;
constexpr std::size_t packed_alignment = 256;
constexpr std::size_t most_packed_bytes = std::size_t{512} << 20;

/// The workspace for a column-major, aligned copy of an operand, or 0 if the copy would not pay.
///
/// Element-wise loads slow the main loop by a few percent. It needs them for an unaligned operand,
/// and on the FMA units for one that runs along k. A copy costs less than that once the operand
/// meets a few thousand `partners`, the rows of the other one.
template <typename T>
std::size_t packed_bytes(const kernels::GemmVariant<T>& variant, Matrix<const T> a,
                         Index partners) {
  const bool aligned = (reinterpret_cast<std::uintptr_t>(a.data) | a.ld() * sizeof(T)) % 16 == 0;
  const bool transposed = variant.arithmetic == kernels::Arithmetic::fma && a.row_step != 1;
  const bool pays =
      partners >= fewest_partners && a.rows * a.cols >= fewest_packed_entries && a.count == 1;
  const std::size_t bytes = round_up(a.rows * sizeof(T), packed_alignment) * a.cols;
  const bool slow = !variant.splits() && (!aligned || transposed);
  return slow && pays && bytes <= most_packed_bytes ? bytes : 0;
}

template <typename T>
Matrix<const T> pack(Queue& queue, Matrix<const T> a, T* workspace, std::size_t bytes) {
  if (bytes == 0) {
    return a;
  }
  const Matrix<T> packed = column_major(workspace, a.rows, a.cols, bytes / sizeof(T) / a.cols);
  kernels::copy(queue, a, packed);
  return packed;
}

/// Returns false, having written nothing, if the plan's workspace cannot be had.
template <typename T>
bool run_with_workspace(Queue& queue, Product<T> p) {
  const GemmPlan<T> plan = plan_gemm(queue.device, queue.math, p, Workspace::allowed);
  const std::size_t left_bytes = packed_bytes(*plan.variant, p.left, p.right.rows);
  const std::size_t right_bytes = packed_bytes(*plan.variant, p.right, p.left.rows);
  if (left_bytes + right_bytes == 0 || p.guard.unusual != nullptr) {  // it may have nothing to do
    return kernels::gemm(queue, *plan.variant, p, plan.slices, plan.whole);
  }
  const runtime::Scratch scratch(queue, left_bytes + right_bytes, runtime::Scratch::IfAvailable{});
  if (scratch) {
    p.left = pack(queue, p.left, scratch.as<T>(), left_bytes);
    p.right = pack(queue, p.right, scratch.as<T>(left_bytes), right_bytes);
  }
  return kernels::gemm(queue, *plan.variant, p, plan.slices, plan.whole);
}

template <typename T>
void run_natively(Queue& queue, const Product<T>& p) {
  if (!run_with_workspace(queue, p)) {
    plan_gemm(queue.device, queue.math, p, Workspace::none).variant->launch(queue, p, {});
  }
}

/// Returns false, having written nothing, if that would not pay or has no workspace.
template <typename T>
bool run_emulated(Queue& queue, const Product<T>& p) {
  if constexpr (std::is_same_v<Real<T>, double>) {
    namespace emulated = kernels::emulated;
    return pays_to_emulate(queue, p) &&
           emulated::multiply<T>(queue, p, {emulated::usual_room(queue.device)},
                                 [&](const Product<T>& refused) { run_natively(queue, refused); });
  }
  return false;
}

}  // namespace

template <typename T>
void gemm(Queue& queue, T alpha, In<T> a, In<T> b, T beta, Matrix<T> c, Fill fill) {
  if (c.empty() || alpha == 0 || a.cols == 0) {
    kernels::scale(queue, beta, c, fill);
    return;
  }
  const Product<T> product = kernels::product(alpha, a, b, beta, c, fill);
  if (a.cols > Product<T>::deepest ||
      (a.cols > kernels::emulated::deepest && pays_to_emulate(queue, product))) {
    const Index half = kernels::slice_depth(a.cols, 2);
    gemm(queue, alpha, a.col_range(0, half), b.row_range(0, half), beta, c, fill);
    gemm(queue, alpha, a.from(0, half), b.from(half, 0), T{1}, c, fill);
  } else if (!run_emulated(queue, product)) {
    run_natively(queue, product);
  }
}

#define HYLA_INSTANTIATE(T) template void gemm(Queue&, T, In<T>, In<T>, T, Matrix<T>, Fill);
HYLA_FOR_EACH_PRECISION(HYLA_INSTANTIATE)

}  // namespace hyla::blas
