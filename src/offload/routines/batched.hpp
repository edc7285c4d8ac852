// Batches in host memory, on the terms of level3.hpp.
#pragma once

#include "core/matrix.hpp"
#include "offload/transport/client.hpp"

namespace hyla::offload::batched {

template <typename T>
void gemm(Client& client, T alpha, In<T> a, In<T> b, T beta, Matrix<T> c);

template <typename T>
void gemv(Client& client, T alpha, In<T> a, VectorIn<T> x, T beta, Vector<T> y);

template <typename T>
void syrk(Client& client, Symmetry symmetry, Uplo uplo, T alpha, In<T> a, T beta, Matrix<T> c);

template <typename T>
void trsm(Client& client, Uplo uplo, Diag diag, T alpha, In<T> a, Matrix<T> b);

template <typename T>
void potrf(Client& client, Matrix<T> a, int* info);

template <typename T>
void potrs(Client& client, In<T> factor, Matrix<T> b);

template <typename T>
void posv(Client& client, Uplo uplo, Matrix<T> a, Matrix<T> b, int* info);

template <typename T>
void getrf(Client& client, Matrix<T> a, int* pivots, int* info);

template <typename T>
void getrs(Client& client, Op op, In<T> lu, const int* pivots, Matrix<T> b);

template <typename T>
void gesv(Client& client, Matrix<T> a, int* pivots, Matrix<T> b, int* info);

template <typename T>
void inverse(Client& client, In<T> a, Matrix<T> out, int* info);

/// Z has no columns if no vectors are wanted.
template <typename T>
void heev(Client& client, Uplo uplo, In<T> a, Vector<Real<T>> w, Matrix<T> z, int* info);

}  // namespace hyla::offload::batched
