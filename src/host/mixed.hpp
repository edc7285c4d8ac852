// What the CPU's mixed-precision solves share.
#pragma once

#include <memory>

#include "host/finite.hpp"
#include "host/fortran.hpp"
#include "host/lapack.hpp"

namespace hyla::host {

/// Points a null `pointer` to new memory, which lives as long as the result.
template <typename T>
std::unique_ptr<T[]> supply(T*& pointer, Index size) {
  std::unique_ptr<T[]> memory;
  if (pointer == nullptr) {
    memory = std::make_unique_for_overwrite<T[]>(size);
    pointer = memory.get();
  }
  return memory;
}

/// Calls the library's solver of order n, whose arguments before its workspace are `leading`.
template <typename T, typename... Leading>
MixedResult call_mixed(calls::Routine routine, Index n, Index sides, MixedWorkspace<T> work,
                       Leading... leading) {
  if (sides == 0) {
    work.wide = nullptr;  // A's norm takes n of them, whatever nrhs is
  }
  const auto wide = supply(work.wide, n * (sides + 1));
  const auto narrow = supply(work.narrow, n * (n + sides));
  fortran::Output iterations;
  fortran::Output info;
  if constexpr (ComplexNumber<T>) {
    const auto real = supply(work.real, n);
    fortran::call<T>(routine, leading..., work.wide, work.narrow, work.real, &iterations, &info);
  } else {
    fortran::call<T>(routine, leading..., work.wide, work.narrow, &iterations, &info);
  }
  return {info.get(), iterations.get()};
}

}  // namespace hyla::host
