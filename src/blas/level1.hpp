// Vector routines on device memory. Arguments are already checked; everything is asynchronous on
// the queue, and takes single vectors. Each has one kernel, so there is nothing to choose here.
#pragma once

#include "kernels/vector/level1.hpp"

namespace hyla::blas {

using kernels::axpy;
using kernels::dot;
using kernels::nrm2;
using kernels::scal;

}  // namespace hyla::blas
