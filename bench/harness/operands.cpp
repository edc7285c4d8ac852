#include "harness/operands.hpp"

#include <unistd.h>

#include "harness/kernels.hpp"
#include "harness/parallel.hpp"

namespace hyla::bench {

Index affordable_entries(Index rows, Index cols, std::size_t entry_bytes) {
  // Linux grants more than it has, and kills the process that uses it. A problem has up to three
  // operands of this size.
  const auto memory = static_cast<Index>(sysconf(_SC_PHYS_PAGES)) * sysconf(_SC_PAGESIZE);
  if (rows > memory / 4 / static_cast<Index>(entry_bytes) / cols) {
    throw Unavailable("too large for this machine's memory");
  }
  return rows * cols;
}

template <typename T>
void fill(Bench& bench, Memory memory, Matrix<T> a, const Pattern& pattern) {
  if (memory == Memory::device) {
    fill_on_device(bench.queue(), a, pattern);
    return;
  }
  // Runs of whole columns, so that two threads seldom share a page.
  const Index lines = a.cols * a.count;
  const Index run = ceil_div(Index{1} << 18, a.rows);
  parallel_for(ceil_div(lines, run), lines * a.rows, [=](Index index) {
    for (Index line = index * run; line < std::min(lines, (index + 1) * run); ++line) {
      const Index member = line / a.cols;
      const Index col = line % a.cols;
      const Vector<T> column = a.member(member).column(col);
      for (Index row = 0; row < column.size; ++row) {
        column[row] = static_cast<T>(pattern(row, col, member));
      }
    }
  });
}

template void fill(Bench&, Memory, Matrix<float>, const Pattern&);
template void fill(Bench&, Memory, Matrix<double>, const Pattern&);

}  // namespace hyla::bench
