#include "support/dense.hpp"

#include <algorithm>
#include <cmath>

namespace hyla::test {
namespace {

template <typename T, typename Entry>
Dense<T> tabulate(Index rows, Index cols, const Entry& entry) {
  Dense<T> a(rows, cols);
  for (Index j = 0; j < cols; ++j) {
    for (Index i = 0; i < rows; ++i) {
      a(i, j) = static_cast<T>(entry(i, j));
    }
  }
  return a;
}

}  // namespace

template <typename T>
Dense<T>::Dense(Index rows, Index cols, T value)
    : rows_(rows), cols_(cols), values_(rows * cols, value) {}

template <typename T>
Dense<T> Dense<T>::from_entries(Index rows, Index cols,
                                const std::function<Wide<T>(Index, Index)>& entry) {
  return tabulate<T>(rows, cols, entry);
}

template <typename T>
Dense<T> Dense<T>::of(std::initializer_list<std::initializer_list<T>> rows) {
  return tabulate<T>(std::ssize(rows), std::ssize(*rows.begin()),
                     [&](Index i, Index j) { return rows.begin()[i].begin()[j]; });
}

template <typename T>
Dense<T> Dense<T>::identity(Index n, T scale) {
  return tabulate<T>(n, n, [&](Index i, Index j) { return i == j ? scale : T{}; });
}

template <typename T>
Dense<T> Dense<T>::t() const {
  return tabulate<T>(cols_, rows_, [&](Index i, Index j) { return (*this)(j, i); });
}

template <typename T>
Dense<T> Dense<T>::mirror(Symmetry symmetry) const {
  return tabulate<T>(cols_, rows_, [&](Index i, Index j) {
    return conj_if(is_hermitian<T>(symmetry), (*this)(j, i));
  });
}

template <typename T>
Dense<T> Dense<T>::part(Fill fill, T rest) const {
  return tabulate<T>(rows_, cols_,
                     [&](Index i, Index j) { return covers(fill, i, j) ? (*this)(i, j) : rest; });
}

template <typename T>
Dense<T> Dense<T>::triangular(Uplo uplo, Diag diag) const {
  Dense a = part(fill_of(uplo));
  for (Index i = 0; diag == Diag::unit && i < std::min(rows_, cols_); ++i) {
    a(i, i) = 1;
  }
  return a;
}

template <typename T>
Dense<T> Dense<T>::whole(Uplo uplo, Symmetry symmetry) const {
  const bool hermitian = is_hermitian<T>(symmetry);
  return tabulate<T>(rows_, cols_, [&](Index i, Index j) -> T {
    if (hermitian && i == j) {
      return real_part((*this)(i, i));
    }
    return covers(fill_of(uplo), i, j) ? (*this)(i, j) : conj_if(hermitian, (*this)(j, i));
  });
}

template <typename T>
Dense<T> Dense<T>::stored(Uplo uplo, Symmetry symmetry) const {
  Dense a = part(fill_of(uplo), number<T>(nan<double>, nan<double>));
  for (Index i = 0; is_hermitian<T>(symmetry) && i < rows_; ++i) {
    a(i, i) = number<T>(real_part(a(i, i)), nan<double>);
  }
  return a;
}

template <typename T>
Dense<T> Dense<T>::times(Wide<T> factor) const {
  return tabulate<T>(rows_, cols_,
                     [&](Index i, Index j) { return scaled<Wide<T>>(factor, (*this)(i, j)); });
}

template <typename T>
Dense<Wide<T>> Dense<T>::widened() const {
  return tabulate<Wide<T>>(rows_, cols_, [&](Index i, Index j) { return (*this)(i, j); });
}

/// SplitMix64.
std::uint64_t Random::next() {
  std::uint64_t z = state_ += 0x9e3779b97f4a7c15;
  z = (z ^ (z >> 30)) * 0xbf58476d1ce4e5b9;
  z = (z ^ (z >> 27)) * 0x94d049bb133111eb;
  return z ^ (z >> 31);
}

double Random::uniform(double low, double high) {
  return low + (high - low) * 0x1p-53 * static_cast<double>(next() >> 11);
}

Index Random::between(Index low, Index high) {
  return low + static_cast<Index>(next() % static_cast<std::uint64_t>(high - low + 1));
}

Layout Random::layout() {
  const bool plain = coin();
  return {.transposed = coin(),
          .padding = plain ? pick<Index>({0, 4}) : between(0, 7),
          .offset = plain ? 0 : between(0, 3),
          .gap = plain ? 0 : between(0, 7),
          .tight = between(0, 2) == 0};
}

Layout Random::input_layout() {
  Layout drawn = layout();
  drawn.conjugated = coin();
  return drawn;
}

template <typename T>
Dense<T> Random::matrix(Index rows, Index cols, double low, double high) {
  return tabulate<T>(rows, cols, [&](Index, Index) { return entry<T>(low, high); });
}

// The eigenvalues of a random Hermitian matrix of this kind lie within about 1.2 √n of zero, or
// 1.7 √n if it is complex.
template <typename T>
Dense<T> Random::positive_definite(Index n) {
  Dense<T> a = matrix<T>(n, n).whole(Uplo::lower);
  for (Index i = 0; i < n; ++i) {
    a(i, i) = number<T>(std::sqrt(n) * uniform(2.5, 3.5), 0);
  }
  return a;
}

template <typename T>
Dense<T> Random::triangular(Index n, Uplo uplo, Diag diag) {
  const double spread = 1 / std::sqrt(components<T> * n + 1);
  const auto pivot = [&] {
    const T direction = entry<T>();
    return direction * static_cast<Real<T>>(uniform(1, 2) / std::abs(direction));
  };
  Dense<T> a = matrix<T>(n, n, -spread, spread).part(fill_of(uplo), nan<T>);
  for (Index i = 0; i < n; ++i) {
    a(i, i) = diag == Diag::unit ? nan<T> : pivot();
  }
  return a;
}

#define HYLA_INSTANTIATE(T)                                       \
  template class Dense<T>;                                        \
  template Dense<T> Random::matrix(Index, Index, double, double); \
  template Dense<T> Random::positive_definite(Index);             \
  template Dense<T> Random::triangular(Index, Uplo, Diag);
HYLA_FOR_EACH_PUBLIC_TYPE(HYLA_INSTANTIATE)
template class Dense<int>;
template Dense<int> Random::matrix(Index, Index, double, double);

}  // namespace hyla::test
