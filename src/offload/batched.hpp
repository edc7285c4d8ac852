// Batches in host memory, on the terms of offload/routines.hpp.
#pragma once

#include "core/matrix.hpp"
#include "offload/engine.hpp"

namespace hyla::offload::batched {

template <typename T>
void gemm(Engine& engine, T alpha, In<T> a, In<T> b, T beta, Matrix<T> c);

template <typename T>
void gemv(Engine& engine, T alpha, In<T> a, VectorIn<T> x, T beta, Vector<T> y);

template <typename T>
void syrk(Engine& engine, Uplo uplo, T alpha, In<T> a, T beta, Matrix<T> c);

template <typename T>
void trsm(Engine& engine, Uplo uplo, Diag diag, T alpha, In<T> a, Matrix<T> b);

template <typename T>
void potrf(Engine& engine, Matrix<T> a, int* info);

template <typename T>
void potrs(Engine& engine, In<T> factor, Matrix<T> b);

}  // namespace hyla::offload::batched
