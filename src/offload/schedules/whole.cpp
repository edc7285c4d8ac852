#include "offload/schedules/whole.hpp"

#include <sys/mman.h>

#include <algorithm>
#include <memory>

namespace hyla::offload {

bool WholeSchedule::commit() {
  // Downloads start only now that every landing is allocated: a call that has downloaded nothing
  // can still be given to the CPU if host memory runs out.
  for (const Output& output : outputs_) {
    output.download();
  }
  pipeline_.drain();
  if (pipeline_.failure()) {
    return false;
  }
  if (replace_) {
    finish_saving();
    replace_();
    pipeline_.drain();
    if (pipeline_.failure()) {
      restore_();
      return false;
    }
  }
  for (const Output& output : outputs_) {
    output.hand_over();
  }
  return true;
}

char* WholeSchedule::private_memory(std::size_t bytes) {
  char* const memory = landings_.emplace_back(std::make_unique_for_overwrite<char[]>(bytes)).get();
  // Small pages take longer to fault in and to free than their contents take to arrive.
  constexpr std::size_t huge_page = 2 << 20;
  if (void* pages = memory; std::align(huge_page, huge_page, pages, bytes) != nullptr) {
    madvise(pages, bytes / huge_page * huge_page, MADV_HUGEPAGE);
  }
  return memory;
}

void WholeSchedule::copy_out(Bytes from, Bytes to, Fill fill) {
  CopyPool::Copy copy;
  pipeline_.pool().submit(copy, from, to, fill, true);
  pipeline_.pool().finish(copy);
}

void WholeSchedule::start_saving(Bytes from, Bytes to) {
  constexpr Index fewest_bytes = 4 << 20;
  const Index width = std::max(ceil_div(to.cols, std::ssize(saving_)),
                               ceil_div(fewest_bytes, to.rows * to.row_step));
  for (Index col = 0; col < to.cols; col += width) {
    const Index cols = std::min(width, to.cols - col);
    pipeline_.pool().submit(saving_[col / width], from.col_range(col, cols),
                            to.col_range(col, cols), Fill::full, true);
  }
}

void WholeSchedule::finish_saving() {
  for (const CopyPool::Copy& part : saving_) {
    pipeline_.pool().finish(part);
  }
}

}  // namespace hyla::offload
