// Copies between any host memory and device memory, at close to the speed of the bus.
#pragma once

#include "core/matrix.hpp"
#include "offload/transport/client.hpp"

namespace hyla::offload {

// Both sides are single matrices of the same shape and layout, and not empty. Each call first waits
// for the client's queue, and returns when the copy is complete. T may also be int. Entries
// move as they are stored. A failure throws GpuError, and may leave the destination partly written.

template <typename T>
void upload(Client& client, In<T> host, Matrix<T> device);

template <typename T>
void download(Client& client, In<T> device, Matrix<T> host);

}  // namespace hyla::offload
