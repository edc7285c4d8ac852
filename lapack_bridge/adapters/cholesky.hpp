// The adapters of LAPACK's Cholesky routines.
#pragma once

#include <array>

#include "description.hpp"
#include "host/cholesky.hpp"
#include "offload/routines/cholesky.hpp"
#include "results.hpp"

namespace hyla::bridge {

template <typename T>
auto refusing_nan(Matrix<T> factor, IntegerAt info) {
  return [=] { info.set(host::with_nan_pivots<T>(info.get(), factor.diagonal())); };
}

template <typename T>
auto potrf(LayoutOption layout, UploOption uplo, Index n, T* pa, Index lda, IntegerAt info) {
  Reader read(layout);
  const auto a = read.lower(uplo, pa, n, lda);
  return Description{
      read.valid(), is_small_call<Routine::potrf, T>(n, n, n),
      [=](offload::Client& client) { store_info(info, [&] { return offload::potrf(client, a); }); },
      refusing_nan(a, info)};
}

template <typename T>
auto potrs(LayoutOption layout, UploOption uplo, Index n, Index nrhs, const T* pa, Index lda, T* pb,
           Index ldb, IntegerAt info) {
  Reader read(layout);
  const auto factor = lower_of(read.uplo(uplo), read.matrix(pa, n, n, lda));
  const auto b = read.matrix(pb, n, nrhs, ldb);
  return Description{read.valid(), is_small_call<Routine::potrs, T>(n, nrhs, n),
                     [=](offload::Client& client) {
                       offload::potrs(client, factor, b);
                       info.set(0);
                     }};
}

template <typename T>
auto potri(LayoutOption layout, UploOption uplo, Index n, T* pa, Index lda, IntegerAt info) {
  Reader read(layout);
  const auto factor = read.lower(uplo, pa, n, lda);
  return Description{read.valid(), is_small_call<Routine::potri, T>(n, n, n),
                     [=](offload::Client& client) { info.set(offload::potri(client, factor)); }};
}

template <typename T>
auto pocon(LayoutOption layout, UploOption uplo, Index n, const T* pa, Index lda, Real<T> a_norm,
           Real<T>* rcond, T* /*work*/, void* /*more_work*/, IntegerAt info) {
  Reader read(layout);
  const auto factor = read.lower(uplo, pa, n, lda);
  return describe_condition<Routine::pocon, T>(
      read.valid(), n, a_norm, rcond, info,
      [=](offload::Client& client) { return offload::pocon(client, factor, a_norm); });
}

/// Corrects a host's posv, which goes on to solve with a NaN pivot, from a copy of a short B.
template <typename T>
class UndoingNanSolve {
 public:
  static bool has_room_for(Matrix<T> b) {
    return b.rows <= capacity && b.cols <= capacity && b.rows * b.cols <= capacity;
  }

  /// Does nothing unless it is `wanted`, and only then reads B.
  UndoingNanSolve(bool wanted, Matrix<T> factor, Matrix<T> b, IntegerAt info)
      : wanted_(wanted), factor_(factor), b_(b), info_(info) {
    if (wanted_) {
      each_entry([&](const T& entry, Index i) { kept_[i] = entry; });
    }
  }

  void operator()() const {
    if (wanted_) {
      refusing_nan(factor_, info_)();
      if (info_.get() != 0) {
        each_entry([&](T& entry, Index i) { entry = kept_[i]; });
      }
    }
  }

 private:
  static constexpr Index capacity = 64;

  void each_entry(auto visit) const {
    for (Index col = 0; col < b_.cols; ++col) {
      for (Index row = 0; row < b_.rows; ++row) {
        visit(b_(row, col), row + col * b_.rows);
      }
    }
  }

  bool wanted_;
  Matrix<T> factor_;
  Matrix<T> b_;
  IntegerAt info_;
  std::array<T, capacity> kept_;
};

template <typename T>
auto posv(LayoutOption layout, UploOption triangle, Index n, Index nrhs, T* pa, Index lda, T* pb,
          Index ldb, IntegerAt info) {
  Reader read(layout);
  const Uplo uplo = read.uplo(triangle);
  const auto a = read.matrix(pa, n, n, lda);
  const auto b = read.matrix(pb, n, nrhs, ldb);
  using Undo = UndoingNanSolve<T>;
  const bool small = is_small_call<Routine::posv, T>(n, nrhs, n);
  const bool whole = small && read.valid() && Undo::has_room_for(b);
  return Description{read.valid(), whole,
                     [=](offload::Client& client) {
                       info.set(small ? host::posv(uplo, a, b) : offload::posv(client, uplo, a, b));
                     },
                     Undo(whole, a, b, info)};
}

/// dsposv, or with `rwork`, zcposv.
template <typename T, typename... R>
auto posv_mixed(LayoutOption layout, UploOption triangle, Index n, Index nrhs, T* pa, Index lda,
                const T* pb, Index ldb, T* px, Index ldx, T* work, Single<T>* swork, R*... rwork,
                IntegerAt iterations, IntegerAt info) {
  Reader read(layout);
  const Uplo uplo = read.uplo(triangle);
  const auto a = read.matrix(pa, n, n, lda);
  const auto b = read.matrix(pb, n, nrhs, ldb);
  const auto x = read.matrix(px, n, nrhs, ldx);
  const host::MixedWorkspace<T> workspace{work, swork, rwork...};
  // No call is small enough to pass straight on: the host reports an overflow in float as success.
  return Description{read.valid(), false, [=](offload::Client& client) {
                       store(offload::posv_mixed(client, uplo, a, b, x, workspace), iterations,
                             info);
                     }};
}

template <typename T>
constexpr auto adapter<Routine::potrf, T> = potrf<T>;
template <typename T>
constexpr auto adapter<Routine::potrs, T> = potrs<T>;
template <typename T>
constexpr auto adapter<Routine::posv, T> = posv<T>;
template <typename T>
constexpr auto adapter<Routine::potri, T> = potri<T>;
template <typename T>
constexpr auto adapter<Routine::pocon, T> = pocon<T>;
template <typename T>
constexpr auto adapter<Routine::posv_mixed, T> = posv_mixed<T>;
template <typename R>
constexpr auto adapter<Routine::posv_mixed, Complex<R>> = posv_mixed<Complex<R>, R>;

}  // namespace hyla::bridge
