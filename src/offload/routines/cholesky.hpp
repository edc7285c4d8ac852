// Cholesky on host memory, on the terms of level3.hpp, and of host/cholesky.hpp.
#pragma once

#include <hyla/cholesky.hpp>

#include "core/matrix.hpp"
#include "host/lapack.hpp"
#include "offload/transport/client.hpp"

namespace hyla::offload {

template <typename T>
Index potrf(Client& client, Matrix<T> a, const PotrfOptions& options = {});

template <typename T>
void potrs(Client& client, In<T> factor, Matrix<T> b);

template <typename T>
Index posv(Client& client, Uplo uplo, Matrix<T> a, Matrix<T> b, const PotrfOptions& options = {});

template <typename T>
Index potri(Client& client, Matrix<T> factor);

template <typename T>
Real<T> pocon(Client& client, Matrix<const T> factor, Real<T> a_norm);

/// The CPU uses `work`, if it is given, in place of memory of its own.
template <typename T>
MixedResult posv_mixed(Client& client, Uplo uplo, Matrix<T> a, In<T> b, Matrix<T> x,
                       host::MixedWorkspace<T> work = {});

}  // namespace hyla::offload
