// The SVD and least squares on host memory, on the terms of eigen.hpp and with the arguments of
// host/svd.hpp.
#pragma once

#include <hyla/svd.hpp>

#include "calls/catalogue.hpp"
#include "core/matrix.hpp"
#include "offload/transport/client.hpp"

namespace hyla::offload {

/// `driver` is Routine::gesvd or Routine::gesdd, by which the call is weighed and logged.
template <typename T>
Index svd(Client& client, calls::Routine driver, In<T> a, Vector<Real<T>> s, Matrix<T> u,
          Matrix<T> vt);

template <typename T>
LstsqResult lstsq(Client& client, In<T> a, Matrix<T> b, Vector<Real<T>> s, double rcond);

}  // namespace hyla::offload
