// The operands and the verification of the routines that are timed in more than one placement.
//
// A form is BLAS's own letters: side L or R, triangle L or U, transposition N, T or C. After a
// slash it may name the data, if that is not the usual noise.
#pragma once

#include <algorithm>

#include "harness/peers.hpp"
#include "harness/probe.hpp"

namespace hyla::bench {

/// alpha and beta, for the peers that take their addresses. They are aligned as CUDA's complex
/// types.
template <typename T>
alignas(sizeof(T)) constexpr T one = 1;
template <typename T>
alignas(sizeof(T)) constexpr T zero = 0;

inline double product(Index m, Index n, Index k) {
  return static_cast<double>(m) * static_cast<double>(n) * static_cast<double>(k);
}

/// The real operations in one multiply-add of T.
template <typename T>
constexpr double fma_flops = 2 * real_products(precision_of<T>);

/// No size on the command line is larger than an int.
inline int narrow(Index size) {
  return static_cast<int>(size);
}

inline Uplo uplo_of(char letter) {
  return letter == 'U' || letter == 'u' ? Uplo::upper : Uplo::lower;
}

/// The view in which the `uplo` triangle of a Hermitian matrix, or of its factor, is the lower one.
template <typename T, Memory M>
MatrixView<const T, M> lower_view(Uplo uplo, MatrixView<T, M> a) {
  return uplo == Uplo::lower ? a : adjoint(a);
}

/// The operand as a form's letter says: N as it is stored, T transposed, C its adjoint.
template <typename View>
auto in_form(char letter, View stored) -> decltype(adjoint(stored)) {
  if (letter == 'C') {
    return adjoint(stored);
  }
  return letter == 'T' ? transposed(stored) : stored;
}

/// The data that a form names, or else `usual`.
inline Pattern data_in(const std::string& form, const Pattern& usual) {
  return form.ends_with("/gaussian")    ? Pattern::gaussian()
         : form.ends_with("/laplacian") ? Pattern::laplacian()
         : form.ends_with("/huge")      ? Pattern::uniform(1e15)
         : form.ends_with("/normal")    ? Pattern::normal()
         : form.ends_with("/wide")      ? Pattern::normal(4)
         : form.ends_with("/specked")   ? Pattern::specked()
                                        : usual;
}

/// A random `rows` by `cols` operand, stored as its transpose or adjoint if `op` is 'T' or 'C'.
template <typename T, Memory M>
struct Input {
  Input(Bench& bench, Index rows, Index cols, char op = 'N',
        const Pattern& pattern = Pattern::uniform())
      : stored(op != 'N' ? random_matrix<T, M>(bench, cols, rows, pattern)
                         : random_matrix<T, M>(bench, rows, cols, pattern)),
        view(in_form(op, stored.view())) {}

  Operand<T, M> stored;
  MatrixView<const T, M> view;
};

/// An operand that a call overwrites. A small one on the host comes in many copies, which calls
/// use in turn, because no clock resolves a single call.
template <typename T, Memory M, typename Storage = Operand<T, M>>
class InPlace {
 public:
  InPlace(Bench& bench, Index rows, Index cols, const Pattern& pattern)
      : InPlace(bench, rows, cols, [&bench, pattern](MatrixView<T, M> first, Index copies) {
          auto all = matrix_of(first);
          all.stride = all.rows * all.cols;
          all.count = copies;
          fill(bench, M, all, pattern);
        }) {}

  /// For entries that no pattern gives. The dense `original` must outlive it.
  InPlace(Bench& bench, MatrixView<const T, M> original)
      : InPlace(bench, original.rows(), original.cols(),
                [&bench, original](MatrixView<T, M> first, Index copies) {
                  const Index size = first.rows() * first.cols();
                  for (Index copy = 0; copy < copies; ++copy) {
                    copy_values(bench, M, original.data(), size, first.data() + copy * size);
                  }
                }) {}

  /// The copy that the first call after a reset gets.
  [[nodiscard]] MatrixView<T, M> first() const { return first_; }
  MatrixView<T, M> next() {
    return {first_.data() + used_++ * first_.rows() * first_.cols(), first_.rows(), first_.cols()};
  }

  void reset() {
    write_(first_, copies_);
    used_ = 0;
  }

  /// Adds this to the operands that the trial restores.
  void restore_in(Trial& trial) {
    trial.calls_per_reset = trial.reset ? std::min(trial.calls_per_reset, copies_) : copies_;
    trial.reset = [this, others = trial.reset] {
      if (others) {
        others();
      }
      reset();
    };
  }

 private:
  using Writer = std::function<void(MatrixView<T, M> first, Index copies)>;

  InPlace(Bench& bench, Index rows, Index cols, Writer write)
      : write_(std::move(write)),
        copies_(M == Memory::host ? std::max<Index>(1, (1 << 15) / (rows * cols)) : 1),
        storage_(bench.context(), rows, cols * copies_),
        first_(storage_.data(), rows, cols) {
    reset();
  }

  Writer write_;
  Index copies_;
  Storage storage_;
  MatrixView<T, M> first_;
  Index used_ = 0;
};

/// Fills in a trial whose calls only write `c`, and are right when `c` times `x` is `expected`.
template <typename T, Memory M>
void expect_product(Bench& bench, Trial& trial, MatrixView<T, M> c, const Probe& x,
                    const Probe& expected, std::optional<Uplo> symmetric = std::nullopt) {
  trial.prepare = [&bench, c] { poison(bench, c); };
  trial.error = [=, &bench] {
    return relative_error(
        symmetric ? symmetric_times(bench, lower_view(*symmetric, c), x) : times(bench, c, x),
        expected);
  };
}

/// C = A B. Shape MxNxK; form: A's and B's transposition.
template <typename T, Memory M>
struct Gemm {
  explicit Gemm(Bench& bench)
      : m(bench.size(0)),
        n(bench.size(1)),
        k(bench.size(2)),
        a(bench, m, k, bench.form().at(0), data_in(bench.form(), Pattern::uniform())),
        b(bench, k, n, bench.form().at(1), data_in(bench.form(), Pattern::uniform())),
        c(bench.context(), m, n) {
    const Probe x = probe_for<T>(n);
    expect_product(bench, trial, c.view(), x, times(bench, a.view, times(bench, b.view, x)));
    trial.flops = fma_flops<T> * product(m, n, k);
    trial.tolerance = tolerance<T>(k);
  }

  Index m;
  Index n;
  Index k;
  Input<T, M> a;
  Input<T, M> b;
  Operand<T, M> c;
  Trial trial;
};

template <typename T>
Peer cublas_gemm(Gemm<T, Memory::device>& p) {
  return cublas().peer([&p] {
    cublas().call<T>("gemm_v2", op_of(p.a.view), op_of(p.b.view), p.m, p.n, p.k, &one<T>,
                     p.a.view.data(), p.a.view.ld(), p.b.view.data(), p.b.view.ld(), &zero<T>,
                     p.c.data(), p.m);
  });
}

/// C = A Aᴴ. Shape NxK; form: C's triangle and A's transposition.
template <typename T, Memory M>
struct Syrk {
  explicit Syrk(Bench& bench)
      : n(bench.size(0)),
        k(bench.size(1)),
        uplo(uplo_of(bench.form().at(0))),
        a(bench, n, k, bench.form().at(1)),
        c(bench.context(), n, n) {
    const Probe x = probe_for<T>(n);
    expect_product(bench, trial, c.view(), x,
                   times(bench, a.view, times(bench, adjoint(a.view), x)), uplo);
    trial.flops = fma_flops<T> * product(n, n + 1, k) / 2;
    trial.tolerance = tolerance<T>(k);
  }

  Index n;
  Index k;
  Uplo uplo;
  Input<T, M> a;
  Operand<T, M> c;
  Trial trial;
};

template <typename T>
Peer cublas_herk(Syrk<T, Memory::device>& p) {
  return cublas().peer([&p] {
    cublas().call<T>(ComplexNumber<T> ? "herk_v2" : "syrk_v2", p.uplo, op_of(p.a.view), p.n, p.k,
                     &one<Real<T>>, p.a.view.data(), p.a.view.ld(), &zero<Real<T>>, p.c.data(),
                     p.n);
  });
}

enum class Action { solve, multiply };

/// B = A⁻¹ B or B A⁻¹, or the same with A. Shape MxN; form: side, triangle and transposition.
template <typename T, Memory M>
struct Triangular {
  explicit Triangular(Bench& bench, Action action = Action::solve)
      : m(bench.size(0)),
        n(bench.size(1)),
        side(bench.form().at(0) == 'L' ? Side::left : Side::right),
        order(side == Side::left ? m : n),
        a(bench, order, order, bench.form().at(2), Pattern::positive_definite<T>(order)),
        stored_uplo(uplo_of(bench.form().at(1))),
        uplo(a.view.is_transposed() ? flip(stored_uplo) : stored_uplo),
        b(bench, m, n, Pattern::uniform()) {
    const auto b_times = [this, &bench, x = probe_for<T>(n)](bool with_a) {
      const auto a_times = [&](const Probe& y) {
        return times(bench, a.view, y, uplo == Uplo::lower ? Part::lower : Part::upper);
      };
      const Probe y = times(bench, b.first(), with_a && side == Side::right ? a_times(x) : x);
      return with_a && side == Side::left ? a_times(y) : y;
    };
    trial.error = [=, before = b_times(action == Action::multiply)] {
      return relative_error(b_times(action == Action::solve), before);
    };
    b.restore_in(trial);
    trial.flops = fma_flops<T> * product(m, n, order) / 2;
    trial.tolerance = tolerance<T>(order);
  }

  Index m;
  Index n;
  Side side;
  Index order;
  Input<T, M> a;
  Uplo stored_uplo;
  Uplo uplo;  // of the view
  InPlace<T, M> b;
  Trial trial;
};

/// A = L Lᴴ, whose error is the backward one, ‖L Lᴴ − A‖ / ‖A‖. Shape N; form: the triangle.
template <typename T, Memory M, typename Storage = Operand<T, M>>
struct Potrf {
  explicit Potrf(Bench& bench)
      : n(bench.size(0)),
        uplo(uplo_of(bench.form().at(0))),
        a(bench, n, n, data_in(bench.form(), Pattern::positive_definite<T>(n))) {
    const Probe x = probe_for<T>(n);
    trial.error = [this, &bench, x, expected = times(bench, a.first(), x)] {
      return relative_error(factored_times(bench, lower_view(uplo, a.first()), x), expected);
    };
    a.restore_in(trial);
    trial.flops = fma_flops<T> * product(n, n, n) / 6;
    trial.tolerance = tolerance<T>(n);
  }

  Index n;
  Uplo uplo;
  InPlace<T, M, Storage> a;
  Trial trial;
};

/// Cases whose dimensions are all equal, followed by others.
inline std::vector<Case> squares(std::size_t dimensions, const std::vector<Index>& sizes,
                                 const std::string& form, const std::vector<Case>& others = {}) {
  std::vector<Case> cases;
  cases.reserve(sizes.size() + others.size());
  for (const Index size : sizes) {
    cases.push_back({Shape(dimensions, size), form});
  }
  cases.insert(cases.end(), others.begin(), others.end());
  return cases;
}

}  // namespace hyla::bench
