#include "kernels/gemm/emulated/moduli.hpp"

namespace hyla::kernels::emulated {
namespace {

__extension__ using Big = unsigned __int128;

/// The least x with x y ≡ wanted.
constexpr int quotient(int wanted, int y, int modulus) {
  int x = 0;
  while (x * y % modulus != wanted) {
    ++x;
  }
  return x;
}

/// What i stands for in a plane.
template <typename T>
constexpr int root_in(int plane) {
  const int modulus = moduli_of<T>().at(plane / components<T>);
  int root = 0;
  while (ComplexNumber<T> && (root * root + 1) % modulus != 0) {
    ++root;
  }
  return plane % components<T> == 0 ? root : modulus - root;
}

template <typename T>
constexpr Big product_of_moduli() {
  Big product = 1;
  for (const int modulus : moduli_of<T>()) {
    product *= modulus;
  }
  return product;
}

constexpr Limbs limbs_of(Big number) {
  Limbs limbs{};
  for (int i = 0; i < Limbs::count; ++i) {
    const Big mask = ((Big{1} << Limbs::bits) - 1) << (i * Limbs::bits);
    limbs.values[Limbs::count - 1 - i] = static_cast<double>(number & mask);
  }
  return limbs;
}

template <typename T>
constexpr Modulus modulus_of(int plane) {
  const auto value = static_cast<std::uint32_t>(moduli_of<T>().at(plane / components<T>));
  const auto residue = [=](Big number) { return static_cast<std::uint32_t>(number % value); };
  const Big units[] = {1, static_cast<Big>(root_in<T>(plane))};
  Modulus modulus{.value = value,
                  .reciprocal = UINT32_MAX / value + 1,
                  .places = {},
                  .unbias = value - residue((units[0] + units[1]) << bias_bits)};
  for (int part = 0; part < 2; ++part) {
    for (int byte = 0; byte < 8; ++byte) {
      modulus.places[part][byte / 4] |= residue(units[part] << (8 * byte)) << (byte % 4 * 8);
    }
  }
  return modulus;
}

/// A weight is a multiple of every other modulus. By its own it is 1 or, since a complex plane
/// holds re + root im, 1/2 for the real part and 1/(2 root) for the imaginary one.
template <typename T>
constexpr Limbs weight_of(int plane, int part) {
  const int modulus = moduli_of<T>().at(plane / components<T>);
  const Big others = product_of_moduli<T>() / modulus;
  const int divisor = components<T> * (part == 0 ? 1 : root_in<T>(plane));
  return limbs_of(others * quotient(1, static_cast<int>(others % modulus) * divisor, modulus));
}

}  // namespace

template <typename T>
const Moduli& moduli() {
  static constexpr Moduli table = [] {
    Moduli all{};
    for (int plane = 0; plane < plane_count<T>; ++plane) {
      all.planes[plane] = modulus_of<T>(plane);
    }
    return all;
  }();
  return table;
}

template <typename T>
const Weights<T>& weights() {
  // A result of either sign is clearly nearer to 0 than to the product, which fits the limbs.
  static_assert(product_of_moduli<T>() / 11 * 5 > Big{1} << square_bits);
  static_assert(product_of_moduli<T>() >> (Limbs::count * Limbs::bits) == 0);
  static_assert(plane_count<T> * 256 < 1 << (53 - Limbs::bits));
  static constexpr Weights<T> table = [] {
    Weights<T> all{.planes = {}, .product = limbs_of(product_of_moduli<T>())};
    for (int i = 0; i < plane_count<T> * components<T>; ++i) {
      all.planes[i / components<T>][i % components<T>] =
          weight_of<T>(i / components<T>, i % components<T>);
    }
    return all;
  }();
  return table;
}

#define HYLA_INSTANTIATE(T)           \
  template const Moduli& moduli<T>(); \
  template const Weights<T>& weights();
HYLA_FOR_EACH_WIDE(HYLA_INSTANTIATE)

}  // namespace hyla::kernels::emulated
