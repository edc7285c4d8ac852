// LU on host memory, on the terms of level3.hpp. A matrix that does not fit the GPU whole stays on
// the CPU. Pivots that are given name rows of the matrix.
#pragma once

#include "core/matrix.hpp"
#include "host/lapack.hpp"
#include "offload/transport/client.hpp"

namespace hyla::offload {

template <typename T>
Index getrf(Client& client, Matrix<T> a, int* pivots);

template <typename T>
void getrs(Client& client, Op op, In<T> lu, const int* pivots, Matrix<T> b);

template <typename T>
Index gesv(Client& client, Matrix<T> a, int* pivots, Matrix<T> b);

/// The CPU uses `work`, if it is given, in place of memory of its own.
template <typename T>
MixedResult gesv_mixed(Client& client, Matrix<T> a, int* pivots, In<T> b, Matrix<T> x,
                       host::MixedWorkspace<T> work = {});

template <typename T>
Index getri(Client& client, Matrix<T> lu, const int* pivots);

template <typename T>
Index trtri(Client& client, Uplo uplo, Diag diag, Matrix<T> a);

template <typename T>
Real<T> gecon(Client& client, Norm norm, Matrix<const T> lu, Real<T> a_norm);

}  // namespace hyla::offload
