#pragma once

#include <hyla/types.hpp>

#include "offload/transport/client.hpp"
#include "offload/transport/staging_area.hpp"

namespace hyla::offload {

/// For a scope, the guard of emulated products adds its verdicts on a client's calls to `tally`,
/// which is in device memory. The queues for operands on the host are the whole process's.
class Tallying {
 public:
  Tallying(Client& client, Memory operands, runtime::Tally* tally)
      : client_(client), operands_(operands) {
    count_in(tally);
  }
  ~Tallying() { count_in(nullptr); }
  Tallying(const Tallying&) = delete;
  Tallying& operator=(const Tallying&) = delete;

 private:
  void count_in(runtime::Tally* tally) const {
    const auto point = [=](runtime::Gpu& gpu) { gpu.queue.tally = gpu.urgent.tally = tally; };
    operands_ == Memory::device ? point(client_.gpu()) : point((*Lease(client_)).gpu);
  }

  Client& client_;
  Memory operands_;
};

}  // namespace hyla::offload
