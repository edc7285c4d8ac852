// A square matrix is P H by its polar decomposition, and H = V Σ Vᴴ, so that U = P V. Any other is
// first made square by QR.
#include "lapack/svd/svd.hpp"

#include <algorithm>
#include <cmath>
#include <functional>
#include <vector>

#include "blas/level3.hpp"
#include "lapack/common/host_vector.hpp"
#include "lapack/eigen/heev.hpp"
#include "lapack/svd/polar.hpp"
#include "lapack/svd/scaled_qr.hpp"
#include "lapack/svd/smallest.hpp"

namespace hyla::lapack {
namespace {

using runtime::Queue;

/// Makes U unitary. A column changes by no more than it strays from the ones before it, and that is
/// as little as its singular value can bear.
template <typename T>
void orthonormalize(runtime::Gpu& gpu, Matrix<T> u) {
  const Temporary<T> tau(gpu.queue, u.cols, 1);
  geqrf(gpu, u, tau.matrix.column(0));
  std::vector<T> signs = download<T>(gpu.queue, u.diagonal());
  for (T& sign : signs) {
    sign = real_part(sign) < 0 ? -1 : 1;
  }
  ungqr<T>(gpu.queue, u, tau.matrix.column(0));
  scale_rows(gpu.queue, signs, u.t());
}

/// For a square A whose largest entries are near 1. `s` is only workspace for the `values`.
template <typename T>
Outcome decompose(runtime::Gpu& gpu, In<T> a, Vector<Real<T>> s, std::vector<Real<T>>& values,
                  Matrix<T> u, Matrix<T> vt) {
  Queue& queue = gpu.queue;
  const Temporary<T> room(queue, a.rows, a.rows);
  const Matrix<T> p = room.matrix.t();
  kernels::copy(queue, a, p);
  const double least = polar_factor(gpu, p);
  const bool may_be_singular = least <= noise_at<T>(a.rows);

  // −H, so that the largest come first. Its rounding errors stay out of the small singular values
  // only if both triangles are used.
  const Temporary<T> h(queue, a.rows, a.rows);
  const Temporary<T> left(queue, a.rows, a.rows);
  blas::gemm(queue, T{1}, p.h(), a, T{0}, h.matrix);
  kernels::copy(queue, h.matrix.h(), left.matrix);
  kernels::add<T>(queue, -0.5, left.matrix, -0.5, h.matrix);
  const Matrix<T> v = u.empty() && vt.empty() && !may_be_singular ? Matrix<T>{} : h.matrix;
  if (const Outcome outcome = heev<T>(gpu, Uplo::lower, h.matrix, s, v); outcome != Outcome::done) {
    return outcome;
  }
  values = download<Real<T>>(queue, s);
  std::ranges::transform(values, values.begin(), std::negate{});

  if (!u.empty() || may_be_singular) {
    blas::gemm(queue, T{1}, p, v, T{0}, left.matrix);
  }
  if (least == 0) {
    orthonormalize(gpu, left.matrix);
  }
  if (may_be_singular) {
    refine_smallest<T>(queue, a, left.matrix, v, values);
  }
  kernels::copy<T>(queue, left.matrix, u);
  kernels::copy(queue, v.h(), vt);
  return Outcome::done;
}

}  // namespace

template <typename T>
Outcome svd(runtime::Gpu& gpu, In<T> a, Vector<Real<T>> s, Matrix<T> u, Matrix<T> vt) {
  if (a.rows < a.cols) {
    return svd(gpu, a.t(), s, vt.t(), u.t());
  }
  Queue& queue = gpu.queue;
  const Index n = a.cols;
  if (n == 0) {
    kernels::set_identity(queue, u);
    return Outcome::done;
  }
  const ScaledQr<T> qr(gpu, a, ScaledQr<T>::Square::kept);
  kernels::set_identity(queue, u);
  std::vector<Real<T>> values;
  const Outcome outcome =
      qr.finite() ? decompose<T>(gpu, qr.r(), s, values, u.empty() ? u : u.block(0, 0, n, n), vt)
                  : Outcome::not_finite;
  if (outcome != Outcome::done) {
    return fail(queue, outcome, as_column(s), u, vt);
  }
  for (Real<T>& value : values) {
    value = std::abs(value) / qr.gain();
  }
  upload(queue, values, s);
  qr.apply(Op::none, u);
  return Outcome::done;
}

// NOLINTBEGIN(bugprone-macro-parentheses): T is a type
#define HYLA_INSTANTIATE(T) \
  template Outcome svd(runtime::Gpu&, In<T>, Vector<Real<T>>, Matrix<T>, Matrix<T>);
// NOLINTEND(bugprone-macro-parentheses)
HYLA_FOR_EACH_PRECISION(HYLA_INSTANTIATE)

}  // namespace hyla::lapack
