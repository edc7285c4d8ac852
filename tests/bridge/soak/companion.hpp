// The process that competes with the soak for GPU memory.
#pragma once

#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <chrono>
#include <csignal>
#include <cstdlib>
#include <string>
#include <thread>

#include "runtime/device.hpp"
#include "runtime/error.hpp"
#include "runtime/memory.hpp"
#include "support/dense.hpp"

namespace hyla::test {

/// Takes nearly all free GPU memory and gives it back, over and over, for as long as `parent`
/// lives.
inline int keep_company(long parent) {
  using Seconds = std::chrono::duration<double>;
  constexpr std::size_t mib = 1 << 20;
  const runtime::DeviceScope scope(runtime::device());
  Random random(1);
  const auto pause = [&] { std::this_thread::sleep_for(Seconds(random.uniform(0.02, 0.3))); };
  while (getppid() == parent) {
    const std::size_t free = runtime::memory_available();
    const auto spared = random.pick<std::size_t>({4 * mib, 32 * mib, 256 * mib});
    try {
      const auto held = runtime::allocate_device(free > spared ? free - spared : 1);
      pause();
    } catch (const runtime::OutOfMemory&) {
      std::this_thread::yield();  // the soak was quicker
    }
    pause();
  }
  return EXIT_SUCCESS;
}

class Companion {
 public:
  Companion() {
    std::array<std::string, 3> words{"hyla-soak", "--companion-of", std::to_string(getpid())};
    const std::array<char*, 4> argv{words[0].data(), words[1].data(), words[2].data(), nullptr};
    if (posix_spawn(&pid_, "/proc/self/exe", nullptr, nullptr, argv.data(), environ) != 0) {
      throw Error("cannot start the companion process");
    }
  }
  ~Companion() {
    kill(pid_, SIGTERM);
    waitpid(pid_, nullptr, 0);
  }
  Companion(const Companion&) = delete;
  Companion& operator=(const Companion&) = delete;

 private:
  pid_t pid_ = 0;
};

}  // namespace hyla::test
