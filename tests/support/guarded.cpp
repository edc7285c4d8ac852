#include "support/guarded.hpp"

#include <gtest/gtest.h>

#include <algorithm>
#include <array>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <cstring>

#include "runtime/device.hpp"
#include "runtime/memory.hpp"

namespace hyla::test {
namespace {

constexpr Index margin = 64;  // a multiple of 256 bytes in every type

template <typename T>
T guard() {
  if constexpr (ComplexNumber<T>) {
    return {guard<Real<T>>(), guard<Real<T>>()};
  } else if constexpr (std::is_same_v<T, double>) {
    return std::bit_cast<T>(std::uint64_t{0x7ff85a5a5a5a5a5a});
  } else {
    return std::bit_cast<T>(std::uint32_t{0x7fc5a5a5});
  }
}

void transfer(Context& ctx, const void* from, void* to, std::size_t bytes) {
  const runtime::Stream stream(ctx.stream());
  const runtime::DeviceScope scope(runtime::device());
  runtime::copy_bytes(stream, from, to, bytes);
  stream.synchronize();
}

template <typename T, typename Visit>
void for_each_entry(Matrix<T> a, Visit visit) {
  for (Index j = 0; j < a.cols; ++j) {
    for (Index i = 0; i < a.rows; ++i) {
      visit(a(i, j), i, j);
    }
  }
}

}  // namespace

template <typename T>
Guarded<T>::Guarded(Context& ctx, Placement placement, const Dense<T>* members, Index count,
                    Layout layout, bool backwards)
    : ctx_(&ctx),
      rows_(members->rows()),
      cols_(members->cols()),
      transposed_(layout.transposed),
      conjugated_(layout.conjugated),
      backwards_(backwards),
      ld_(std::max<Index>(transposed_ ? cols_ : rows_, 1) + layout.padding),
      count_(count),
      first_(margin + layout.offset) {
  const Index lines = transposed_ ? rows_ : cols_;
  stride_ = ld_ * lines + layout.gap;
  const Index span = std::max<Index>(ld_ * lines - layout.padding, 0);
  written_.assign(first_ + (count - 1) * stride_ + span + (layout.tight ? 0 : margin + ld_),
                  guard<T>());
  if (placement == Placement::device) {
    device_.emplace(ctx, std::ssize(written_), 1);
  }
  store(members);
}

template <typename T>
Guarded<T>::Guarded(Context& ctx, Placement placement, const Dense<T>& values, Layout layout)
    : Guarded(ctx, placement, &values, 1, layout, false) {}

template <typename T>
Guarded<T>::Guarded(Context& ctx, Placement placement, const std::vector<Dense<T>>& members,
                    Layout layout)
    : Guarded(ctx, placement, members.data(), std::ssize(members), layout, false) {}

template <typename T>
Guarded<T> Guarded<T>::vectors(Context& ctx, Placement placement,
                               const std::vector<Dense<T>>& members, Index inc, Layout layout) {
  layout.transposed = true;
  layout.padding = std::abs(inc) - 1;
  return {ctx, placement, members.data(), std::ssize(members), layout, inc < 0};
}

template <typename T>
Matrix<T> Guarded<T>::member(std::vector<T>& image, Index index) const {
  Matrix<T> a = layout_at(image.data() + first_).member(index);
  if (backwards_ && rows_ > 0) {
    a.data = &a(rows_ - 1, 0);
    a.row_step = -a.row_step;
  }
  return a;
}

template <typename T>
void Guarded<T>::store(const Dense<T>* members) {
  for (Index index = 0; index < count_; ++index) {
    for_each_entry(member(written_, index), [&](T& entry, Index i, Index j) {
      entry = conj_if(conjugated_, members[index](i, j));
    });
  }
  if (device_) {
    transfer(*ctx_, written_.data(), device_->data(), written_.size() * sizeof(T));
  } else {
    host_ = written_;
  }
}

template <typename T>
void Guarded<T>::write(const Dense<T>& values) {
  store(std::vector(count_, values).data());
}

template <typename T>
std::vector<T> Guarded<T>::snapshot() {
  if (!device_) {
    return host_;
  }
  std::vector<T> image(written_.size());
  transfer(*ctx_, device_->data(), image.data(), image.size() * sizeof(T));
  return image;
}

template <typename T>
std::vector<Dense<T>> Guarded<T>::read_all() {
  std::vector<T> image = snapshot();
  std::vector<Dense<T>> members;
  for (Index index = 0; index < count_; ++index) {
    Dense<T>& values = members.emplace_back(rows_, cols_);
    for_each_entry(member(image, index), [&](T& entry, Index i, Index j) {
      values(i, j) = conj_if(conjugated_, entry);
      entry = guard<T>();
    });
  }
  using Bits = std::array<std::byte, sizeof(T)>;
  const auto broken = std::find_if(image.begin(), image.end(), [](T value) {
    return std::bit_cast<Bits>(value) != std::bit_cast<Bits>(guard<T>());
  });
  if (broken != image.end()) {
    ADD_FAILURE() << "the guard at offset " << broken - image.begin() - first_ << " holds "
                  << *broken << "; the operand is " << rows_ << " x " << cols_
                  << (transposed_ ? ", transposed" : "") << ", ld " << ld_ << ", stride "
                  << stride_;
  }
  return members;
}

template <typename T>
Dense<T> Guarded<T>::read() {
  return std::move(read_all().front());
}

template <typename T>
bool Guarded<T>::unchanged() {
  return std::memcmp(snapshot().data(), written_.data(), written_.size() * sizeof(T)) == 0;
}

#define HYLA_INSTANTIATE(T) template class Guarded<T>;
HYLA_FOR_EACH_PUBLIC_TYPE(HYLA_INSTANTIATE)
HYLA_INSTANTIATE(int)

}  // namespace hyla::test
