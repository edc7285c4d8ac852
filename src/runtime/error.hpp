#pragma once

#include <hyla/types.hpp>

#include <string>

namespace hyla::runtime {

/// The GPU is missing or has failed. Work on host views carries on without it.
class GpuError : public Error {
 public:
  using Error::Error;
};

/// An allocation was refused, by CUDA or by HYLA_GPU_MEMORY. The GPU itself is still good.
class OutOfMemory : public GpuError {
 public:
  using GpuError::GpuError;
};

/// Throws if `status`, a cudaError_t, is a failure. Every CUDA status passes through here.
void check(int status, const char* action);

/// Prints "hyla: warning: ..." on stderr.
void warn(const std::string& message);

}  // namespace hyla::runtime
