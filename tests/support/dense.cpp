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
Dense<T>::Dense(Index rows, Index cols, const std::function<double(Index, Index)>& entry)
    : Dense(tabulate<T>(rows, cols, entry)) {}

template <typename T>
Dense<T> Dense<T>::of(std::initializer_list<std::initializer_list<T>> rows) {
  return tabulate<T>(std::ssize(rows), std::ssize(*rows.begin()),
                     [&](Index i, Index j) { return rows.begin()[i].begin()[j]; });
}

template <typename T>
Dense<T> Dense<T>::identity(Index n, T scale) {
  return tabulate<T>(n, n, [&](Index i, Index j) { return i == j ? scale : 0; });
}

template <typename T>
Dense<T> Dense<T>::t() const {
  return tabulate<T>(cols_, rows_, [&](Index i, Index j) { return (*this)(j, i); });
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
Dense<T> Dense<T>::symmetric(Uplo uplo) const {
  return tabulate<T>(rows_, cols_, [&](Index i, Index j) {
    return covers(fill_of(uplo), i, j) ? (*this)(i, j) : (*this)(j, i);
  });
}

template <typename T>
Dense<double> Dense<T>::widened() const {
  return tabulate<double>(rows_, cols_, [&](Index i, Index j) { return (*this)(i, j); });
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

template <typename T>
Dense<T> Random::matrix(Index rows, Index cols, double low, double high) {
  return tabulate<T>(rows, cols, [&](Index, Index) { return uniform(low, high); });
}

// The eigenvalues of a random symmetric matrix of this kind lie within about 1.2 √n of zero.
template <typename T>
Dense<T> Random::positive_definite(Index n) {
  Dense<T> a = matrix<T>(n, n).symmetric(Uplo::lower);
  for (Index i = 0; i < n; ++i) {
    a(i, i) = static_cast<T>(std::sqrt(n) * uniform(2.5, 3.5));
  }
  return a;
}

template <typename T>
Dense<T> Random::triangular(Index n, Uplo uplo, Diag diag) {
  const double spread = 1 / std::sqrt(n + 1);
  Dense<T> a = matrix<T>(n, n, -spread, spread).part(fill_of(uplo), nan<T>);
  for (Index i = 0; i < n; ++i) {
    a(i, i) = diag == Diag::unit ? nan<T> : static_cast<T>(pick({-1, 1}) * uniform(1, 2));
  }
  return a;
}

template class Dense<int>;
template class Dense<float>;
template class Dense<double>;
template Dense<int> Random::matrix(Index, Index, double, double);
template Dense<float> Random::matrix(Index, Index, double, double);
template Dense<double> Random::matrix(Index, Index, double, double);
template Dense<float> Random::positive_definite(Index);
template Dense<double> Random::positive_definite(Index);
template Dense<float> Random::triangular(Index, Uplo, Diag);
template Dense<double> Random::triangular(Index, Uplo, Diag);

}  // namespace hyla::test
