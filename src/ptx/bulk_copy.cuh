// Copies by Hopper's tensor memory accelerator. Only *_sm90.cu files include this.
#pragma once

#include <cstdint>

#include "ptx/barrier.cuh"
#include "ptx/shared.cuh"

namespace hyla::ptx {

/// True in one lane of the warp, the same each time. The compiler then knows that a lane is alone,
/// and gives its copies uniform registers.
__device__ __forceinline__ bool is_elected() {
  int elected = 0;
  asm volatile("{ .reg .pred me; elect.sync _|me, 0xffffffff; selp.s32 %0, 1, 0, me; }"
               : "=r"(elected));
  return elected != 0;
}

/// Copies contiguous bytes into shared memory, and counts them off at `landed`.
__device__ __forceinline__ void copy_bulk(void* shared, const void* global, int bytes,
                                          Barrier& landed) {
  asm volatile(
      "cp.async.bulk.shared::cluster.global.mbarrier::complete_tx::bytes [%0], [%1], %2, [%3];" ::
          "r"(shared_address(shared)),
      "l"(global), "r"(bytes), "r"(landed.address())
      : "memory");
}

/// The same, into the same place in each block of the cluster that `blocks` has a bit for.
__device__ __forceinline__ void multicast_bulk(void* shared, const void* global, int bytes,
                                               Barrier& landed, std::uint16_t blocks) {
  asm volatile(
      "cp.async.bulk.shared::cluster.global.mbarrier::complete_tx::bytes.multicast::cluster "
      "[%0], [%1], %2, [%3], %4;" ::"r"(shared_address(shared)),
      "l"(global), "r"(bytes), "r"(landed.address()), "h"(blocks)
      : "memory");
}

/// Lets bulk copies see what this thread has written to shared memory.
__device__ __forceinline__ void publish_to_bulk_copies() {
  asm volatile("fence.proxy.async.shared::cta;" ::: "memory");
}

/// Copies contiguous bytes out of shared memory.
__device__ __forceinline__ void store_bulk(void* global, const void* shared, int bytes) {
  asm volatile("cp.async.bulk.global.shared::cta.bulk_group [%0], [%1], %2;" ::"l"(global),
               "r"(shared_address(shared)), "r"(bytes)
               : "memory");
}

/// The same, adding each value to the one that is there.
__device__ __forceinline__ void add_bulk(double* global, const double* shared, int bytes) {
  asm volatile(
      "cp.reduce.async.bulk.global.shared::cta.bulk_group.add.f64 [%0], [%1], %2;" ::"l"(global),
      "r"(shared_address(shared)), "r"(bytes)
      : "memory");
}

/// Closes this thread's current group of bulk stores.
__device__ __forceinline__ void commit_bulk_stores() {
  asm volatile("cp.async.bulk.commit_group;" ::: "memory");
}

/// Waits until all but the newest `Pending` of this thread's groups have left shared memory.
template <int Pending>
__device__ __forceinline__ void wait_for_bulk_stores() {
  asm volatile("cp.async.bulk.wait_group.read %0;" ::"n"(Pending) : "memory");
}

}  // namespace hyla::ptx
