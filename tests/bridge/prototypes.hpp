// Calling the s, d, c or z form of a routine, chosen as the program runs, through the prototypes of
// the system's headers.
#pragma once

#include <cblas.h>
#include <lapack.h>

#include <cstddef>

#include "operand.hpp"

namespace hyla::test {

/// An alpha or a beta, which converts to whatever CBLAS takes: a real value, or a complex address.
class Scalar : public Number {
 public:
  Scalar(Precision precision, Number value)
      : Number(value), single_(value), precision_(precision) {}

  operator float() const { return single_.re; }
  operator double() const { return re; }
  operator const void*() const {
    return is_double(precision_) ? static_cast<const void*>(&re) : &single_;
  }

 private:
  Complex<float> single_;
  Precision precision_;
};

/// Calls the function at `place` in the list with whatever arguments it is given.
template <typename... Functions>
auto one_of(std::size_t place, Functions... functions) {
  return [=](const auto&... arguments) {
    std::size_t each = 0;
    const auto call = [&](auto function) { function(arguments...); };
    ((each++ == place ? call(functions) : void()), ...);
  };
}

/// Each gives the form of a routine that has this precision.
#define HYLA_FORM(precision, before, after)                                       \
  one_of(static_cast<std::size_t>(precision), before##s##after, before##d##after, \
         before##c##after, before##z##after)
#define HYLA_CBLAS(precision, name) HYLA_FORM(precision, cblas_, name)
#define HYLA_LAPACK(precision, name) HYLA_FORM(precision, LAPACK_, name##_base)
/// For a routine that takes no letter, and so no hidden length.
#define HYLA_UNLETTERED_LAPACK(precision, name) HYLA_FORM(precision, LAPACK_, name)
/// For one whose name starts with "or" if it is real, and with "un" if it is complex.
#define HYLA_ORTHOGONAL_LAPACK(precision, rest)                                   \
  one_of(static_cast<std::size_t>(precision), LAPACK_sor##rest, LAPACK_dor##rest, \
         LAPACK_cun##rest, LAPACK_zun##rest)
/// For those whose real and complex forms take different arguments.
#define HYLA_REAL_LAPACK(precision, name) \
  one_of(is_double(precision) ? 1 : 0, LAPACK_s##name, LAPACK_d##name)
#define HYLA_COMPLEX_LAPACK(precision, name) \
  one_of(is_double(precision) ? 1 : 0, LAPACK_c##name, LAPACK_z##name)
#define HYLA_COMPLEX_CBLAS(precision, name) \
  one_of(is_double(precision) ? 1 : 0, cblas_c##name, cblas_z##name)

}  // namespace hyla::test
