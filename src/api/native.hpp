// The API's complex numbers are std::complex, and those below it are Complex, which has its layout.
#pragma once

#include <complex>
#include <type_traits>

#include "core/scalar.hpp"

/// Expands `MACRO(T, ...)` for each type T that the API takes.
#define HYLA_FOR_EACH_PUBLIC_TYPE(...) HYLA_FOR_EACH_PRECISION(HYLA_AS_PUBLIC, __VA_ARGS__)
#define HYLA_AS_PUBLIC(T, MACRO, ...) MACRO(::hyla::api::Public<T> __VA_OPT__(, ) __VA_ARGS__)

namespace hyla::api {

template <typename T>
using Public = std::conditional_t<ComplexNumber<T>, std::complex<Real<T>>, T>;

template <typename T, typename Unqualified = NumberOf<Real<T>, ComplexNumber<T>>>
using Native = std::conditional_t<std::is_const_v<T>, const Unqualified, Unqualified>;

template <typename T>
Native<T>* native(T* pointer) {
  return reinterpret_cast<Native<T>*>(pointer);
}

template <typename T>
Native<T> native(T value) {
  return Native<T>(value);
}

template <typename T>
Public<T> to_public(T value) {
  return __builtin_bit_cast(Public<T>, value);
}

}  // namespace hyla::api
