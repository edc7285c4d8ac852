// hyla: dense BLAS, Cholesky, LU, QR, eigenvalues and the SVD for NVIDIA GPUs.
// Plain C++20; needs no CUDA headers.
#pragma once

#include <hyla/batched.hpp>
#include <hyla/blas.hpp>
#include <hyla/cholesky.hpp>
#include <hyla/context.hpp>
#include <hyla/eigen.hpp>
#include <hyla/lu.hpp>
#include <hyla/memory.hpp>
#include <hyla/norm.hpp>
#include <hyla/qr.hpp>
#include <hyla/svd.hpp>
#include <hyla/types.hpp>
#include <hyla/unsupported.hpp>
#include <hyla/views.hpp>
