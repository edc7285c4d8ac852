#include "offload/schedules/left_looking.hpp"

#include <algorithm>

#include "blas/level3.hpp"
#include "host/blas.hpp"
#include "host/cholesky.hpp"
#include "lapack/cholesky/potrf.hpp"
#include "offload/transport/footprint.hpp"
#include "runtime/timeline.hpp"

namespace hyla::offload {
namespace {

/// Each finished panel that streams past a slab should find this many to update.
constexpr Index fewest_good_panels = 6;
constexpr Index narrowest_panel = 4;

/// The width of a panel where memory is no object.
constexpr Index best_width(Index order) {
  constexpr Index largest_small_order = 6144;
  return order <= largest_small_order ? 512 : 1024;
}

template <typename T>
void update(runtime::Queue& queue, In<T> l, Matrix<T> a) {
  const runtime::Span span(runtime::Lane::update, "update", queue.stream());
  // An ill-conditioned matrix has most of its factor's weight in the first columns, and a sum that
  // starts with them would round every later term at their size.
  const Index heavy = std::min<Index>(l.cols, 64 / components<T>);
  blas::subtract_square(queue, l.col_range(0, heavy), a);
  blas::subtract_square(queue, l.from(0, heavy), a);
}

}  // namespace

template <typename T>
LeftLooking<T>::LeftLooking(Matrix<T> a, const PotrfOptions& options)
    : a_(a), options_(options), width_(best_width(a.rows)) {}

template <typename T>
std::size_t LeftLooking<T>::slab_bytes(Index first, Index cols, Index width) const {
  const Index rows = a_.rows - first;
  const std::size_t passing = cols < a_.cols ? footprint(rows, width, sizeof(T)) : 0;
  return footprint(rows, cols, sizeof(T)) + 2 * passing +
         footprint(ceil_div(cols, width), 1, sizeof(int));
}

template <typename T>
std::size_t LeftLooking<T>::wanted_bytes() const {
  return slab_bytes(0, a_.cols, width_);
}

template <typename T>
std::size_t LeftLooking<T>::needed_bytes() const {
  return std::min(wanted_bytes(), slab_bytes(0, narrowest_panel, narrowest_panel));
}

template <typename T>
auto LeftLooking<T>::carve_slab(std::span<char> memory, Index first) const -> Slab {
  const Index rows = a_.rows - first;
  Index cols = rows;
  while (slab_bytes(first, cols, width_) > memory.size()) {
    cols = round_up(cols, width_) - width_;
  }
  Slab slab{first, carve<T>(memory, rows, cols, a_), {}};
  if (cols < a_.cols) {
    slab.passing = {carve<T>(memory, rows, width_, a_), carve<T>(memory, rows, width_, a_)};
  }
  slab.infos = reinterpret_cast<int*>(memory.data());
  return slab;
}

template <typename T>
std::array<Patch, 2> LeftLooking<T>::panel_at(Index col) const {
  const Index cols = std::min(width_, a_.cols - col);
  const Index below = a_.rows - col - cols;
  return {{{col, col, cols, cols, Fill::lower}, {below > 0 ? col + cols : col, col, below, cols}}};
}

template <typename T>
Index LeftLooking<T>::on_gpu(Pipeline& pipeline, std::span<char> memory) {
  const bool fits = wanted_bytes() <= memory.size();
  while (!fits && width_ > narrowest_panel &&
         slab_bytes(0, fewest_good_panels * width_, width_) > memory.size()) {
    width_ /= 2;
  }
  infos_.resize(ceil_div(a_.cols, width_));

  for (Index first = 0; first < a_.cols;) {
    const Slab slab = carve_slab(memory, first);
    if (first > 0) {
      apply_finished_panels(pipeline, slab);
    }
    std::vector<Mark> delivered;
    for (Index col = first; col < slab.end(); col += width_) {
      if (first == 0) {
        upload_panel(pipeline, slab, col);
      }
      factor_panel(pipeline, slab, col);
      delivered.push_back(pipeline.mark());
    }
    for (const Mark mark : delivered) {
      pipeline.wait(mark);
      if (const Index info = infos_[first / width_]; info != 0) {
        pipeline.cancel();
        return info;
      }
      first = std::min(first + width_, a_.cols);
      if (options_.progress) {
        pipeline.call_out([&] { report(first); });
      }
    }
    resident_ = fits ? slab.entries : Matrix<T>{};
  }
  return 0;
}

template <typename T>
void LeftLooking<T>::upload_panel(Pipeline& pipeline, const Slab& slab, Index col) {
  for (const Patch& part : panel_at(col)) {
    pipeline.upload(a_, part, slab.at(part));
  }
}

template <typename T>
void LeftLooking<T>::apply_finished_panels(Pipeline& pipeline, const Slab& slab) {
  for (Index col = slab.first; col < slab.end(); col += width_) {
    upload_panel(pipeline, slab, col);
  }
  std::array<Mark, 2> free_after{};
  for (Index panel = 0; panel < slab.first / width_; ++panel) {
    const Matrix<T> l = slab.passing[panel % 2];
    pipeline.upload(a_, {slab.first, panel * width_, l.rows, l.cols}, l, free_after[panel % 2]);
    pipeline.compute([l, a = slab.entries](runtime::Gpu& gpu) { update(gpu.queue, l, a); });
    free_after[panel % 2] = pipeline.mark();
  }
}

template <typename T>
void LeftLooking<T>::factor_panel(Pipeline& pipeline, const Slab& slab, Index col) {
  const Index done = col - slab.first;
  const Matrix<T> panel = slab.at({col, col, a_.rows - col, panel_at(col)[0].cols});
  const Matrix<T> left = slab.at({col, slab.first, panel.rows, done});
  int* const info = slab.infos + done / width_;
  // The thread that would factor blocks on the CPU is the one that keeps the copies moving.
  const Panel where = options_.panel == Panel::automatic ? Panel::gpu : options_.panel;
  pipeline.compute([=](runtime::Gpu& gpu) {
    runtime::zero(gpu.queue.stream(), info, sizeof(int));
    update(gpu.queue, left, panel);
    lapack::potrf(gpu, panel, info, col, where);
  });
  // The outcome goes first, so that the CPU never carries on from a panel that has failed.
  pipeline.download(column_major(info, 1, 1, 1), column_major(&infos_[col / width_], 1, 1, 1),
                    {0, 0, 1, 1});
  const auto redo = [this](const Patch& part) { finish_on_cpu(part); };
  for (const Patch& part : panel_at(col)) {
    pipeline.download(slab.at(part), a_, part, {.redo = redo});
  }
}

// Lᵢⱼ = (Aᵢⱼ − Σ Lᵢₖ Lⱼₖᴴ) Lⱼⱼ⁻ᴴ, or the factor of that difference on the diagonal
template <typename T>
void LeftLooking<T>::finish_on_cpu(const Patch& part) {
  if (const Index info = info_at(part.col); info != 0 && info <= std::max(part.row, part.col)) {
    return;
  }
  const Matrix<T> block = part.of(a_);
  const Matrix<const T> left = a_.block(part.row, 0, part.rows, part.col);
  if (part.fill == Fill::lower) {
    host::syrk(Symmetry::hermitian, Uplo::lower, T{-1}, left, T{1}, block);
    if (const Index bad = host::potrf(block); bad != 0) {
      infos_[part.col / width_] = static_cast<int>(part.col + bad);
    }
  } else {
    const Matrix<const T> above = a_.row_range(part.col, part.cols);
    host::gemm(T{-1}, left, above.col_range(0, part.col).h(), T{1}, block);
    host::trsm(Uplo::lower, Diag::non_unit, T{1}, above.col_range(part.col, part.cols).conj(),
               block.t());
  }
}

template <typename T>
Index LeftLooking<T>::info_at(Index col) const {
  const auto end = infos_.begin() + col / width_ + 1;
  const auto bad = std::find_if(infos_.begin(), end, [](int info) { return info != 0; });
  return bad != end ? *bad : 0;
}

template <typename T>
Index LeftLooking<T>::on_cpu() {
  if (!options_.progress || a_.empty()) {
    const Index info = host::potrf(a_);
    if (info == 0) {
      report(a_.cols);
    }
    return info;
  }
  infos_.assign(ceil_div(a_.cols, width_), 0);
  for (Index col = 0; col < a_.cols; col += width_) {
    for (const Patch& part : panel_at(col)) {
      finish_on_cpu(part);
    }
    if (const Index info = infos_[col / width_]; info != 0) {
      return info;
    }
    report(std::min(col + width_, a_.cols));
  }
  return 0;
}

template <typename T>
void LeftLooking<T>::report(Index done) const {
  if (options_.progress) {
    options_.progress(done, a_.cols);
  }
}

#define HYLA_INSTANTIATE(T) template class LeftLooking<T>;
HYLA_FOR_EACH_PRECISION(HYLA_INSTANTIATE)

}  // namespace hyla::offload
