#include "host/potrf_block.hpp"

#include <algorithm>
#include <cmath>
#include <cstring>

#include "core/matrix.hpp"
#include "core/scalar.hpp"

namespace hyla::host {
namespace {

constexpr Index ld = potrf_frame;
constexpr int strip = 4;  // columns finished at a time

/// A(i:i+2v, j:j+4) -= L(i:i+2v, 0:j) L(j:j+4, 0:j)ᵀ, held in eight vector registers of v values.
template <typename T, int Bytes>
[[gnu::always_inline]] inline void update_tile(T* a, int i, int j) {
  using Lanes [[gnu::vector_size(Bytes)]] = T;
  constexpr Index lanes = Bytes / sizeof(T);
  Lanes sum[strip][2] = {};
  for (int k = 0; k < j; ++k) {
    for (int half = 0; half < 2; ++half) {
      Lanes down;
      std::memcpy(&down, a + k * ld + i + half * lanes, Bytes);
      for (int c = 0; c < strip; ++c) {
        sum[c][half] += down * a[k * ld + j + c];
      }
    }
  }
  for (int c = 0; c < strip; ++c) {
    for (int half = 0; half < 2; ++half) {
      T* const entries = a + (j + c) * ld + i + half * lanes;
      Lanes old;
      std::memcpy(&old, entries, Bytes);
      old -= sum[c][half];
      std::memcpy(entries, &old, Bytes);
    }
  }
}

/// Left-looking, in whole vectors: the entries that those overrun are zero whenever they are read.
template <typename T, int Bytes>
[[gnu::always_inline]] inline int factor(T* a, int n) {
  constexpr int height = 2 * Bytes / sizeof(T);
  const int bottom = round_up(n, height);
  for (int j = 0; j < n; j += strip) {
    const int top = j / height * height;
    for (int c = j; c < j + strip; ++c) {
      std::fill(a + c * ld + top, a + c * ld + c, T{0});
      std::fill(a + c * ld + std::max(n, c), a + c * ld + bottom, T{0});
    }
    for (int i = top; i < bottom; i += height) {
      update_tile<T, Bytes>(a, i, j);
    }
    for (int c = j; c < std::min(j + strip, n); ++c) {
      T* const column = a + c * ld;
      for (int k = j; k < c; ++k) {
        const T* __restrict const earlier = a + k * ld;
        const T across = earlier[c];
        for (int i = top; i < bottom; ++i) {
          column[i] -= earlier[i] * across;
        }
      }
      if (!std::isgreater(column[c], T{0})) {
        return c + 1;
      }
      const T root = std::sqrt(column[c]);
      const T inverse = 1 / root;
      std::fill(column + top, column + c + 1, T{0});
      for (int i = top; i < bottom; ++i) {
        column[i] *= inverse;
      }
      column[c] = root;
    }
  }
  return 0;
}

/// Left-looking, a column at a time, in loops that the compiler turns into vectors.
template <typename T, int /*Bytes*/>
requires ComplexNumber<T>
[[gnu::always_inline]] inline int factor(T* a, int n) {
  for (int c = 0; c < n; ++c) {
    T* const column = a + c * ld;
    for (int k = 0; k < c; ++k) {
      const T* __restrict const earlier = a + k * ld;
      const T across = conj(earlier[c]);
      for (int i = c; i < n; ++i) {
        column[i] -= earlier[i] * across;
      }
    }
    const Real<T> pivot = column[c].real();
    const bool positive = std::isgreater(pivot, Real<T>{0});
    column[c] = positive ? std::sqrt(pivot) : pivot;
    if (!positive) {
      return c + 1;
    }
    const Real<T> inverse = 1 / column[c].real();
    for (int i = c + 1; i < n; ++i) {
      column[i] *= inverse;
    }
  }
  return 0;
}

#ifdef __x86_64__
template <typename T>
[[gnu::target("avx512f")]] int factor_avx512(T* a, int n) {
  return factor<T, 64>(a, n);
}

template <typename T>
[[gnu::target("avx2,fma")]] int factor_avx2(T* a, int n) {
  return factor<T, 32>(a, n);
}
#endif

}  // namespace

template <typename T>
int potrf_block(T* frame, int n) {
#ifdef __x86_64__
  if (__builtin_cpu_supports("avx512f")) {
    return factor_avx512(frame, n);
  }
  if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma")) {
    return factor_avx2(frame, n);
  }
#endif
  return factor<T, 16>(frame, n);
}

// NOLINTBEGIN(bugprone-macro-parentheses): T is a type
#define HYLA_INSTANTIATE(T) template int potrf_block(T*, int);
// NOLINTEND(bugprone-macro-parentheses)
HYLA_FOR_EACH_PRECISION(HYLA_INSTANTIATE)

}  // namespace hyla::host
