// Owning matrices and copies, so that an application needs no CUDA API of its own.
#pragma once

#include <hyla/context.hpp>
#include <hyla/views.hpp>

#include <cstddef>
#include <limits>
#include <memory>
#include <type_traits>

namespace hyla {
namespace detail {

using Allocation = std::unique_ptr<void, void (*)(void*)>;

HYLA_API Allocation allocate(Context& ctx, Memory memory, Index rows, Index cols,
                             std::size_t element_size);

template <typename T, Memory From, Memory To>
HYLA_API void copy(Context& ctx, MatrixView<const T, From> from, MatrixView<T, To> to);

/// Of a negative increment. The lowest has no opposite, and no memory is that long anyway.
constexpr Index magnitude(Index inc) {
  return inc == std::numeric_limits<Index>::min() ? std::numeric_limits<Index>::max() : -inc;
}

}  // namespace detail

/// An uninitialised column-major matrix of int or of a type that hyla computes in, with `ld` equal
/// to its rows. It may outlive the context.
template <typename T, Memory M>
class OwnedMatrix {
 public:
  OwnedMatrix(Context& ctx, Index rows, Index cols)
      : memory_(detail::allocate(ctx, M, rows, cols, sizeof(T))), rows_(rows), cols_(cols) {}

  [[nodiscard]] Index rows() const { return rows_; }
  [[nodiscard]] Index cols() const { return cols_; }
  [[nodiscard]] T* data() { return static_cast<T*>(memory_.get()); }
  [[nodiscard]] const T* data() const { return static_cast<const T*>(memory_.get()); }
  [[nodiscard]] MatrixView<T, M> view() { return {data(), rows_, cols_}; }
  [[nodiscard]] MatrixView<const T, M> view() const { return {data(), rows_, cols_}; }

 private:
  detail::Allocation memory_;
  Index rows_;
  Index cols_;
};

template <typename T>
using DeviceMatrix = OwnedMatrix<T, Memory::device>;
/// Page-locked host memory, which moves fastest. With no GPU it is ordinary host memory.
template <typename T>
using PinnedMatrix = OwnedMatrix<T, Memory::host>;

/// Copies between views of one shape, in stream order. It blocks if either is a host view.
template <typename S, Memory From, typename T, Memory To>
void copy(Context& ctx, MatrixView<S, From> from, MatrixView<T, To> to) {
  static_assert(std::is_same_v<const S, const T>, "hyla::copy does not convert between types");
  if constexpr (!std::is_same_v<T, int>) {
    detail::require_supported<T>();
  }
  detail::copy<T, From, To>(ctx, from, to);
}

/// The same for vectors of one size, whose increments are both positive or both negative.
template <Memory From, Memory To, typename S, typename T>
void copy(Context& ctx, VectorView<S, From> from, VectorView<T, To> to) {
  if (from.inc() < 0 && to.inc() < 0) {  // the same elements pair up when both walk forwards
    from = {from.data(), from.size(), detail::magnitude(from.inc())};
    to = {to.data(), to.size(), detail::magnitude(to.inc())};
  }
  const auto source = detail::as_column("copy", "the source", from);
  hyla::copy(ctx, source, detail::as_column("copy", "the destination", to));
}

}  // namespace hyla
