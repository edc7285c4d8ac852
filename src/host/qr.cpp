#include "host/qr.hpp"

#include <algorithm>
#include <vector>

#include "host/blas.hpp"
#include "host/copy.hpp"
#include "host/fortran.hpp"
#include "host/workspace.hpp"

namespace hyla::host {

using calls::Routine;
using fortran::ByColumns;
using fortran::ld;

namespace {

template <typename T>
constexpr char trans_for(Op op) {
  return op == Op::none ? 'N' : ComplexNumber<T> ? 'C' : 'T';
}

/// Calls a routine whose further arguments are `work`, `lwork` and `info`, and returns the last.
template <typename T, typename... Arguments>
Index call_with_work(Routine routine, Index least, const Arguments&... arguments) {
  fortran::Output info;
  with_work<T>(least, [&](T* work, Index size) {
    fortran::call<T>(routine, arguments..., work, size, &info);
  });
  return info.get();
}

template <typename T>
std::vector<T> packed(Vector<const T> tau, bool conjugated = false) {
  std::vector<T> values(tau.size);
  for (Index i = 0; i < tau.size; ++i) {
    values[i] = conj_if(conjugated, tau[i]);
  }
  return values;
}

}  // namespace

template <typename T>
void geqrf(Matrix<T> a, Vector<T> tau) {
  if (a.empty()) {
    return;
  }
  const ByColumns qr(a);
  std::vector<T> theirs(tau.size);
  call_with_work<T>(Routine::geqrf, a.cols, a.rows, a.cols, qr.matrix.data, ld(qr.matrix),
                    theirs.data());
  qr.write_back();
  for (Index i = 0; i < tau.size; ++i) {
    tau[i] = theirs[i];
  }
}

template <typename T>
void ungqr(Matrix<T> a, VectorIn<T> tau) {
  if (a.empty()) {
    return;
  }
  const ByColumns q(a);
  call_with_work<T>(Routine::ungqr, a.cols, a.rows, a.cols, tau.size, q.matrix.data, ld(q.matrix),
                    packed(tau).data());
  q.write_back();
}

template <typename T>
void unmqr(Side side, Op op, In<T> qr, VectorIn<T> tau, Matrix<T> c) {
  if (tau.size == 0 || c.empty()) {
    return;
  }
  // The library writes to the factors as it works, so it gets a copy. Qᵀ is the adjoint of the
  // conjugate.
  const bool conjugated = op == Op::transpose;
  std::vector<T> storage;
  const Matrix<T> v = fortran::room_like(qr, true, storage);
  copy(qr.conj_if(conjugated), v);
  const ByColumns product(c);
  const bool left = side == Side::left;
  call_with_work<T>(Routine::unmqr, left ? c.cols : c.rows, left ? 'L' : 'R', trans_for<T>(op),
                    c.rows, c.cols, tau.size, v.data, ld(v), packed(tau, conjugated).data(),
                    product.matrix.data, ld(product.matrix));
  product.write_back();
}

template <typename T>
Index gels(Op op, Matrix<T> a, Matrix<T> b) {
  if (a.empty() || b.empty()) {
    scale(T{0}, b);
    return 0;
  }
  const Index order = std::min(a.rows, a.cols);
  const ByColumns factors(a);
  const ByColumns x(b);
  const Index info = call_with_work<T>(
      Routine::gels, order + std::max(order, b.cols), trans_for<T>(op), a.rows, a.cols, b.cols,
      factors.matrix.data, ld(factors.matrix), x.matrix.data, ld(x.matrix));
  factors.write_back();
  x.write_back();
  return info;
}

#define HYLA_INSTANTIATE(T)                                     \
  template void geqrf(Matrix<T>, Vector<T>);                    \
  template void ungqr(Matrix<T>, VectorIn<T>);                  \
  template void unmqr(Side, Op, In<T>, VectorIn<T>, Matrix<T>); \
  template Index gels(Op, Matrix<T>, Matrix<T>);
HYLA_FOR_EACH_PRECISION(HYLA_INSTANTIATE)

}  // namespace hyla::host
