// The residue arithmetic that stands in for a product of integers of up to 55 bits.
//
// A plane is an operand's residues by one modulus, a byte each. A complex number has two planes for
// each modulus, in which i is one and the other square root of −1. Products carry over to each, so
// a complex product takes two of bytes for a modulus, and not four.
#pragma once

#include <array>
#include <cstdint>

#include "core/scalar.hpp"

namespace hyla::kernels::emulated {

/// Pairwise coprime. −1 is a square by each of the complex ones.
template <typename T>
constexpr auto moduli_of() {
  if constexpr (ComplexNumber<T>) {
    return std::array{241, 233, 229, 221, 205, 197, 193, 181, 173, 157, 149, 137, 113, 109, 101};
  } else {
    return std::array{256, 255, 253, 251, 247, 241, 239, 233, 229, 227, 223, 217, 211, 199};
  }
}

template <typename T>
constexpr int plane_count = static_cast<int>(moduli_of<T>().size()) * components<T>;

/// Rows are scaled until their squared norms are just under 2^square_bits, which then bounds every
/// entry of the product.
constexpr int square_bits = 109;
/// Adding 2^bias_bits makes any scaled entry positive.
constexpr int bias_bits = 56;

struct Modulus {
  std::uint32_t value;
  std::uint32_t reciprocal;  // 2³² / value, rounded up
  /// For each part, the residues of what a 1 stands for in each of its eight bytes.
  std::uint32_t places[2][2];
  std::uint32_t unbias;
};

/// An integer as three doubles that add up to it. Each has few enough bits that the sum of a byte's
/// multiple of it for every plane is exact.
struct Limbs {
  static constexpr int count = 3;
  static constexpr int bits = 38;

  double values[count];  // the largest first
};

struct Moduli {
  Modulus planes[plane_count<Complex<double>>];
};

/// Each part of a result is Σ residue × weight, less the nearest multiple of `product`.
template <typename T>
struct Weights {
  Limbs planes[plane_count<T>][components<T>];
  Limbs product;
};

template <typename T>
const Moduli& moduli();
template <typename T>
const Weights<T>& weights();

}  // namespace hyla::kernels::emulated
