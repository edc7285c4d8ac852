// What the trials of eigenvalues and of the SVD share: dense matrices whose spectrum is known, and
// several workspaces at once.
#pragma once

#include <cstring>
#include <memory>
#include <numbers>

#include "trial.hpp"

namespace hyla::test {

class SpectralTrial : public Trial {
 public:
  /// The CPU may have to take over, and one core needs minutes for orders in the thousands.
  SpectralTrial(const calls::Kind& kind, std::uint64_t seed, Index smallest, Index largest)
      : Trial(kind, seed, std::min<Index>(smallest, 130), std::min<Index>(largest, 500)) {}

 protected:
  using Values = std::vector<double>;

  /// A matrix in double precision, by columns.
  struct Table {
    Table(Index height, Index width) : rows(height), entries(height * width) {}
    Number& operator()(Index i, Index j) { return entries[i + j * rows]; }

    Index rows;
    std::vector<Number> entries;
  };

  /// P S D S Pᴴ, in O(n²): D has the `values` in any order, S is the sine transform, and P is a
  /// diagonal of phases.
  Table with_eigenvalues(Values values) {
    const Index n = std::ssize(values);
    const Index period = 2 * (n + 1);
    Values cosines(period);
    for (Index p = 0; p < period; ++p) {
      cosines[p] = std::cos(std::numbers::pi * static_cast<double>(p) / static_cast<double>(n + 1));
    }
    std::vector<Number> phases(n);
    for (Index i = 0; i < n; ++i) {
      std::swap(values[i], values[random_.between(0, i)]);
      phases[i] = phase();
    }
    Values waves(period);
    for (Index p = 0; p < period; ++p) {
      for (Index k = 0; k < n; ++k) {
        waves[p] += values[k] * cosines[p * (k + 1) % period] / static_cast<double>(n + 1);
      }
    }
    Table a(n, n);
    for (Index j = 0; j < n; ++j) {
      for (Index i = 0; i < n; ++i) {
        a(i, j) = (waves[std::abs(i - j)] - waves[i + j + 2]) * phases[i] * conj(phases[j]);
      }
    }
    return a;
  }

  Number phase() {
    const Number z = entry();
    return z / size_of(z);
  }

  /// Entries of `work`, `rwork` and `iwork`.
  struct Sizes {
    int work;
    int rwork;
    int iwork = 0;
  };

  /// Passes `call` the `real` or the `complex` routine, then `work`, `lwork`, and `rwork` if it is
  /// complex. The size is the `least`, or the one that the routine asks for.
  void with_work(Sizes least, auto real, auto complex, auto call) {
    with_rooms(least, false, [&](Room& work, Room& rwork, Room& /*iwork*/) {
      is_complex(precision_) ? call(complex, work.data(), &work.size, rwork.data())
                             : call(real, work.data(), &work.size);
    });
  }

  /// The same for a routine that also takes `lrwork`, `iwork` and `liwork`.
  void with_sized_work(Sizes least, auto real, auto complex, auto call) {
    with_rooms(least, true, [&](Room& work, Room& rwork, Room& iwork) {
      is_complex(precision_) ? call(complex, work.data(), &work.size, rwork.data(), &rwork.size,
                                    iwork.data(), &iwork.size)
                             : call(real, work.data(), &work.size, iwork.data(), &iwork.size);
    });
  }

  /// Every matrix here has a norm near 1, so errors are of the order of `order` roundings.
  void expect_near(Probe got, Probe expected, Index order) {
    std::ranges::fill(got.magnitude, 0);
    std::ranges::fill(expected.magnitude, 1);
    if (!got.value.empty()) {
      expect_equal(got, expected, threshold * static_cast<double>(order + 8));
    }
  }

  void expect_values(const Operand& got, const Values& expected, Index order) {
    Probe found(std::ssize(expected));
    Probe known(std::ssize(expected));
    for (Index i = 0; i < std::ssize(expected); ++i) {
      found.value[i] = got(i, 0);
      known.value[i] = expected[i];
    }
    expect_near(found, known, order);
  }

 private:
  /// A workspace with a guard behind it. A size of -1 is a query.
  class Room {
   public:
    Room(int entries, std::size_t entry_bytes)
        : size(entries),
          bytes_(std::max(entries, 1) * entry_bytes),
          memory_(std::make_unique_for_overwrite<std::byte[]>(bytes_ + sizeof guard)) {
      std::memset(memory_.get(), 0, entry_bytes);
      std::memcpy(&memory_[bytes_], &guard, sizeof guard);
    }

    Address data() { return {memory_.get()}; }
    template <typename Entry>
    [[nodiscard]] int first() const {
      Entry value{};
      std::memcpy(&value, memory_.get(), sizeof value);
      return static_cast<int>(value);
    }
    [[nodiscard]] bool intact() const {
      return std::memcmp(&memory_[bytes_], &guard, sizeof guard) == 0;
    }

    int size;

   private:
    static constexpr std::uint64_t guard = 0x0123456789abcdef;

    std::size_t bytes_;
    std::unique_ptr<std::byte[]> memory_;
  };

  void with_rooms(Sizes least, bool all_sized, auto call) {
    const auto call_with = [&](Sizes sizes) {
      const bool doubles = is_double(precision_);
      Room work(sizes.work, scalar_bytes(precision_));
      Room rwork(sizes.rwork, doubles ? sizeof(double) : sizeof(float));
      Room iwork(sizes.iwork, sizeof(int));
      call(work, rwork, iwork);
      faults_ << (work.intact() && rwork.intact() && iwork.intact() ? "" : "a workspace overran; ");
      const auto first = [&](const Room& room) {
        return doubles ? room.first<double>() : room.first<float>();
      };
      faults_ << (first(work) >= 1 ? "" : "no workspace is reported; ");
      return all_sized ? Sizes{first(work), first(rwork), iwork.first<int>()}
                       : Sizes{first(work), sizes.rwork};
    };
    call_with(random_.coin() ? least : call_with({-1, least.rwork, least.iwork}));
  }
};

}  // namespace hyla::test
