// QR on host memory, on the terms of lu.hpp and with the arguments of host/qr.hpp.
#pragma once

#include "core/matrix.hpp"
#include "offload/transport/client.hpp"

namespace hyla::offload {

template <typename T>
void geqrf(Client& client, Matrix<T> a, Vector<T> tau);

template <typename T>
void ungqr(Client& client, Matrix<T> a, VectorIn<T> tau);

template <typename T>
void unmqr(Client& client, Side side, Op op, In<T> qr, VectorIn<T> tau, Matrix<T> c);

template <typename T>
Index gels(Client& client, Op op, Matrix<T> a, Matrix<T> b);

}  // namespace hyla::offload
