// Python's untyped views, and the way from them to hyla's typed ones.
#pragma once

#include <nanobind/nanobind.h>
#include <nanobind/stl/tuple.h>
#include <hyla/views.hpp>

#include <complex>
#include <cstdint>
#include <string>
#include <tuple>

namespace hyla::python {

/// The fields of `hyla._views.View`, in their order.
struct View {
  std::uintptr_t address;
  char type;  // numpy's letter
  Index rows;
  Index cols;
  Index ld;
  bool row_major;
  Index stride;
  Index count;

  template <typename T>
  [[nodiscard]] T* data() const {
    return reinterpret_cast<T*>(address);  // NOLINT(performance-no-int-to-ptr)
  }

  template <typename T, Memory M = Memory::device>
  [[nodiscard]] MatrixView<T, M> first() const {
    return row_major ? transposed(MatrixView<T, M>(data<T>(), cols, rows, ld))
                     : MatrixView<T, M>(data<T>(), rows, cols, ld);
  }

  template <typename T>
  [[nodiscard]] Batch<DeviceView<T>> all() const {
    return {first<T>(), stride, count};
  }

  /// Of a single column.
  template <typename T>
  [[nodiscard]] DeviceVectorView<T> vector() const {
    return first<T>().column(0);
  }

  /// As an input beside `output`, all of whose members share it if it is one matrix.
  template <typename T>
  [[nodiscard]] Batch<DeviceView<const T>> beside(const View& output) const {
    return count == 1 ? batch(first<const T>(), 0, output.count) : all<const T>();
  }
};

/// Returns `work(T{})`, for the view's type T. That may be int if `Integers` is set.
template <bool Integers = false, typename Work>
auto typed(const View& view, Work work) {
  if constexpr (Integers) {
    if (view.type == 'i') {
      return work(int{});
    }
  }
  switch (view.type) {
    case 'f':
      return work(float{});
    case 'd':
      return work(double{});
    case 'F':
      return work(std::complex<float>{});
    case 'D':
      return work(std::complex<double>{});
    default:
      throw Error(std::string("hyla does not compute in type ") + view.type);
  }
}

}  // namespace hyla::python

template <>
struct nanobind::detail::type_caster<hyla::python::View> {
  NB_TYPE_CASTER(hyla::python::View, const_name("View"))

  bool from_python(handle source, std::uint32_t flags, cleanup_list* cleanup) noexcept {
    using hyla::Index;
    using Fields = std::tuple<std::uintptr_t, char, Index, Index, Index, bool, Index, Index>;
    make_caster<Fields> fields;
    if (!fields.from_python(source, flags, cleanup) || !fields.can_cast<Fields>()) {
      return false;
    }
    value = std::make_from_tuple<Value>(fields.operator Fields());
    return true;
  }
};
