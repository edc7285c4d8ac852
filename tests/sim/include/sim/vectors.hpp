// CUDA's vector types. They have the GPU's alignments, so UBSan reports a misaligned wide access.
#pragma once

#define HYLA_SIM_VECTORS(name, T)                                       \
  struct alignas(2 * sizeof(T)) name##2 {                               \
    T x, y;                                                             \
  };                                                                    \
  struct name##3 {                                                      \
    T x, y, z;                                                          \
  };                                                                    \
  struct alignas(16) name##4 {                                          \
    T x, y, z, w;                                                       \
  };                                                                    \
  constexpr name##2 make_##name##2(T x, T y) { return {x, y}; }         \
  constexpr name##3 make_##name##3(T x, T y, T z) { return {x, y, z}; } \
  constexpr name##4 make_##name##4(T x, T y, T z, T w) { return {x, y, z, w}; }

HYLA_SIM_VECTORS(int, int)
HYLA_SIM_VECTORS(uint, unsigned)
HYLA_SIM_VECTORS(longlong, long long)
HYLA_SIM_VECTORS(ulonglong, unsigned long long)
HYLA_SIM_VECTORS(float, float)
HYLA_SIM_VECTORS(double, double)

#undef HYLA_SIM_VECTORS

struct dim3 {
  unsigned x, y, z;
  constexpr dim3(unsigned nx = 1, unsigned ny = 1, unsigned nz = 1) : x(nx), y(ny), z(nz) {}
};
