// How Fortran and CBLAS pass the arguments of an adapter. One function serves callers of both
// integer widths, because the width is not known until the first call. So Fortran's addresses have
// no type here, and CBLAS's integers fill a register.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <type_traits>
#include <utility>

#include "adapters/arguments.hpp"

namespace hyla::bridge {

namespace fortran {

template <typename>
using Address = void*;
template <std::size_t>
using Length = std::size_t;

/// An option is a string, and a number is passed by its address.
template <typename Value>
Value value_of(bool wide, void* address) {
  if constexpr (std::is_enum_v<Value>) {
    return option_from<Value>(*static_cast<char*>(address));
  } else if constexpr (std::is_pointer_v<Value>) {
    return static_cast<Value>(address);
  } else if constexpr (std::is_same_v<Value, IntegerAt>) {
    return {address, wide};
  } else if constexpr (std::is_same_v<Value, Index>) {
    return IntegerAt{address, wide}.get();
  } else {
    return *static_cast<Value*>(address);
  }
}

inline constexpr auto capitals = [] {
  std::array<char, 256> table{};
  for (std::size_t code = 0; code < table.size(); ++code) {
    const auto given = static_cast<char>(code);
    table[code] = 'a' <= given && given <= 'z' ? capital(given) : given;
  }
  return table;
}();

/// OpenBLAS's trtrs takes no small letters.
template <typename Value>
const void* for_host(void* address) {
  return std::is_enum_v<Value> ? &capitals[*static_cast<unsigned char*>(address)] : address;
}

}  // namespace fortran

template <auto Adapter, typename = std::decay_t<decltype(Adapter)>>
struct FortranConvention;

template <auto Adapter, typename Description, typename... Values>
struct FortranConvention<Adapter, Description (*)(LayoutOption, Values...)> {
  using Signature = void(fortran::Address<Values>...);

  static Description describe(bool wide, fortran::Address<Values>... arguments) {
    return Adapter(LayoutOption::column_major, fortran::value_of<Values>(wide, arguments)...);
  }

  static void forward(void* function, fortran::Address<Values>... arguments) {
    constexpr std::size_t strings = (std::size_t{std::is_enum_v<Values>} + ...);
    with_lengths(function, std::make_index_sequence<strings>(),
                 fortran::for_host<Values>(arguments)...);
  }

 private:
  /// C callers omit Fortran's hidden string lengths, so they are never read; a Fortran host needs
  /// them, so they are always passed.
  template <std::size_t... Each, typename... Addresses>
  static void with_lengths(void* function, std::index_sequence<Each...> /*strings*/,
                           Addresses... arguments) {
    using Function = void (*)(Addresses..., fortran::Length<Each>...);
    reinterpret_cast<Function>(function)(arguments..., fortran::Length<Each>{1}...);
  }
};

namespace cblas {

/// Only a complex number is passed by its address.
template <typename Value>
using Passed = std::conditional_t<ComplexNumber<Value>, const Value*, Value>;

template <typename Value>
Value value_of(bool wide, Passed<Value> argument) {
  if constexpr (ComplexNumber<Value>) {
    return *argument;
  } else if constexpr (std::is_same_v<Value, Index>) {
    return wide ? argument : static_cast<std::int32_t>(argument);
  } else {
    return argument;
  }
}

}  // namespace cblas

template <auto Adapter, typename = std::decay_t<decltype(Adapter)>>
struct CblasConvention;

template <auto Adapter, typename Description, typename... Values>
struct CblasConvention<Adapter, Description (*)(Values...)> {
  using Signature = void(cblas::Passed<Values>...);

  static Description describe(bool wide, cblas::Passed<Values>... arguments) {
    return Adapter(cblas::value_of<Values>(wide, arguments)...);
  }

  static void forward(void* function, cblas::Passed<Values>... arguments) {
    reinterpret_cast<Signature*>(function)(arguments...);
  }
};

}  // namespace hyla::bridge
