#include "offload/transport/transfer.hpp"

#include "offload/transport/pipeline.hpp"
#include "runtime/error.hpp"

namespace hyla::offload {
namespace {

template <typename List>
void transfer(Client& client, List list) {
  {
    const runtime::Gpu& gpu = client.gpu();
    const runtime::DeviceScope scope(gpu.context);
    gpu.queue.stream().synchronize();
  }
  Pipeline pipeline(client);
  list(pipeline);
  pipeline.drain();
  if (const auto& failure = pipeline.failure()) {
    throw runtime::GpuError(*failure);
  }
}

}  // namespace

template <typename T>
void upload(Client& client, In<T> host, Matrix<T> device) {
  transfer(client, [&](Pipeline& pipeline) { pipeline.upload(host, all_of(host), device); });
}

template <typename T>
void download(Client& client, In<T> device, Matrix<T> host) {
  transfer(client, [&](Pipeline& pipeline) {
    pipeline.pool().populate(bytes_of(host, by_columns(host)));
    pipeline.download(device, host, all_of(host), {.overwrites = true});
  });
}

#define HYLA_INSTANTIATE(T)                        \
  template void upload(Client&, In<T>, Matrix<T>); \
  template void download(Client&, In<T>, Matrix<T>);
HYLA_INSTANTIATE(int)
HYLA_FOR_EACH_PRECISION(HYLA_INSTANTIATE)

}  // namespace hyla::offload
