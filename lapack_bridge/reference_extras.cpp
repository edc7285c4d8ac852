// What the reference BLAS exports and OpenBLAS does not: subroutine forms of the BLAS functions,
// two CBLAS functions, and the flags of the reference CBLAS's error handler.
#include <hyla/types.hpp>

using Int = const int*;

// NOLINTBEGIN(readability-identifier-naming,bugprone-macro-parentheses)
extern "C" {

HYLA_API int RowMajorStrg = 0;
HYLA_API int CBLAS_CallFromC = 0;

// C++ has no complex type with C linkage; these are returned in the same registers as C's.
struct ComplexResult {
  float real, imag;
};
struct DoubleComplexResult {
  double real, imag;
};

#define HYLA_OF_ONE_VECTOR(Result, name)                                     \
  HYLA_API Result name##_(Int, const void*, Int);                            \
  HYLA_API void name##sub_(Int n, const void* x, Int incx, Result* result) { \
    *result = name##_(n, x, incx);                                           \
  }

#define HYLA_OF_TWO_VECTORS(Result, name)                                           \
  HYLA_API Result name##_(Int, const void*, Int, const void*, Int);                 \
  HYLA_API void name##sub_(Int n, const void* x, Int incx, const void* y, Int incy, \
                           Result* result) {                                        \
    *result = name##_(n, x, incx, y, incy);                                         \
  }

#define HYLA_OF_A_SCALAR(Result, name)                      \
  HYLA_API Result name##_(const void*);                     \
  HYLA_API void name##sub_(const void* z, Result* result) { \
    *result = name##_(z);                                   \
  }                                                         \
  HYLA_API Result cblas_##name(const void* z) {             \
    return name##_(z);                                      \
  }

HYLA_OF_ONE_VECTOR(float, sasum)
HYLA_OF_ONE_VECTOR(double, dasum)
HYLA_OF_ONE_VECTOR(float, scasum)
HYLA_OF_ONE_VECTOR(double, dzasum)
HYLA_OF_ONE_VECTOR(float, snrm2)
HYLA_OF_ONE_VECTOR(double, dnrm2)
HYLA_OF_ONE_VECTOR(float, scnrm2)
HYLA_OF_ONE_VECTOR(double, dznrm2)
HYLA_OF_ONE_VECTOR(int, isamax)
HYLA_OF_ONE_VECTOR(int, idamax)
HYLA_OF_ONE_VECTOR(int, icamax)
HYLA_OF_ONE_VECTOR(int, izamax)

HYLA_OF_TWO_VECTORS(float, sdot)
HYLA_OF_TWO_VECTORS(double, ddot)
HYLA_OF_TWO_VECTORS(double, dsdot)
HYLA_OF_TWO_VECTORS(ComplexResult, cdotc)
HYLA_OF_TWO_VECTORS(ComplexResult, cdotu)
HYLA_OF_TWO_VECTORS(DoubleComplexResult, zdotc)
HYLA_OF_TWO_VECTORS(DoubleComplexResult, zdotu)

HYLA_OF_A_SCALAR(float, scabs1)
HYLA_OF_A_SCALAR(double, dcabs1)

HYLA_API float sdsdot_(Int, const float*, const float*, Int, const float*, Int);
HYLA_API void sdsdotsub_(Int n, const float* bias, const float* x, Int incx, const float* y,
                         Int incy, float* result) {
  *result = sdsdot_(n, bias, x, incx, y, incy);
}

}  // extern "C"
// NOLINTEND(readability-identifier-naming,bugprone-macro-parentheses)
