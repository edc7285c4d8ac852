// How a lane reads its operands of the FP64 tensor cores from the stages.
//
// A complex product is the real one of twice the rows and twice the depth (the 1m method), in which
// each a + bi of the left operand stands for the block [a −b; b a], and of the right one for the
// row [a b]. A lane always meets the same corner of those blocks. So nothing is expanded: the lane
// reads one part of each number, and gives it one sign, which takes in both operands' conjugation
// too.
#pragma once

#include "kernels/common/arithmetic.cuh"
#include "kernels/gemm/gemm.hpp"

namespace hyla::kernels {

template <typename T>
class Fp64Lane {
 public:
  __device__ Fp64Lane(int lane, const Product<T>& p)
      : right_part_(lane % 2),
        left_part_((lane / 4 ^ lane) % 2),
        negates_(((left_part_ & right_part_) ^ (left_part_ & p.left.conjugated) ^
                  (right_part_ & p.right.conjugated)) != 0) {}

  /// Where in a stage the lane's first entry lies, from its warp's.
  template <typename Left>
  __device__ static int left_offset(int lane) {
    return Left::offset(lane / 4 / parts, lane % 4 / parts);
  }
  template <typename Right>
  __device__ static int right_offset(int lane) {
    return Right::offset(lane / 4, lane % 4 / parts);
  }

  /// The value that lies `row` and `k` after the lane's `first`, in the real product.
  template <typename Left>
  __device__ __forceinline__ double left(const T* first, int row, int k) const {
    const Real<T> value = part(first[Left::offset(row / parts, k / parts)], left_part_);
    return ComplexNumber<T> ? negate_if(negates_, value) : value;
  }
  template <typename Right>
  __device__ __forceinline__ double right(const T* first, int row, int k) const {
    return part(first[Right::offset(row, k / parts)], right_part_);
  }

 private:
  static constexpr int parts = components<T>;

  __device__ static Real<T> part(const T& entry, int which) {
    return reinterpret_cast<const Real<T>*>(&entry)[which % parts];
  }

  int right_part_;
  int left_part_;
  bool negates_;
};

}  // namespace hyla::kernels
