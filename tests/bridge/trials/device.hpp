// Random calls of what only the C++ API has: vector routines and batches, in GPU memory.
#pragma once

#include <hyla/hyla.hpp>

#include <deque>

#include "trial.hpp"

namespace hyla::test {

class DeviceTrial : public Trial {
 public:
  DeviceTrial(const calls::Kind& kind, std::uint64_t seed, Index smallest, Index largest, Math math)
      : Trial(kind, seed, smallest, largest), most_members_(largest / 8 + 1) {
    ctx_.set_math(math);
  }

  // Vectors

  void gemv() {
    if (random_.coin()) {
      choose_batch();
    }
    Placed& a = place([&] { return general(m_, n_); });
    Placed& x = place([&] { return general(n_, 1); });
    Placed& y = place([&] { return general(m_, 1); });
    run([&]<typename T>(T) {
      members_ == 1
          ? hyla::gemv(ctx_, alpha, a.matrix<T>(), x.vector<T>(), beta, y.vector<T>())
          : hyla::gemv(ctx_, alpha, a.matrices<T>(), x.vectors<T>(), beta, y.vectors<T>());
    });
    expect_products(a, x, y);
  }

  void symv() {
    const bool hermitian = routine_ == calls::Routine::hemv;
    Placed& a = place([&] { return definite(n_, symmetry(hermitian)); });
    Placed& x = place([&] { return general(n_, 1); });
    Placed& y = place([&] { return general(n_, 1); });
    run([&]<typename T>(T) {
      const auto routine =
          hermitian ? hyla::hemv<T, Memory::device> : hyla::symv<T, Memory::device>;
      routine(ctx_, uplo(), alpha, a.matrix<T>(), x.vector<T>(), beta, y.vector<T>());
    });
    expect_products(a, x, y);
  }

  void trsv() {
    Placed& a = place([&] { return triangular(n_); });
    Placed& x = place([&] { return general(n_, 1); });
    run([&]<typename T>(T) { hyla::trsv(ctx_, uplo(), diag(), a.matrix<T>(), x.vector<T>()); });
    expect_solutions(a, x);
    expect_intact({&a[0]}, {});
  }

  void scal_and_axpy() {
    Placed& x = place([&] { return general(long_vector(), 1); });
    Placed& y = place([&] { return general(long_vector(), 1); });
    run([&]<typename T>(T) {
      hyla::scal(ctx_, beta, y.vector<T>());
      hyla::axpy(ctx_, alpha, x.vector<T>(), y.vector<T>());
    });
    expect_update(y[0], x[0].times(probe(1)));
    expect_intact({&x[0]}, {});
  }

  void dots_and_nrm2() {
    Placed& x = place([&] { return general(long_vector(), 1); });
    Placed& y = place([&] { return general(long_vector(), 1); });
    const auto expect = [&](std::complex<double> got, const Operand& right, Trans trans) {
      Probe found(1);
      found.value[0] = {got.real(), got.imag()};
      const Probe& v = probe(1);
      expect_equal(v.value[0] * found, x[0].times(right.times(v), trans),
                   threshold + std::sqrt(long_vector()));
    };
    run([&]<typename T>(T) {
      expect(hyla::dot(ctx_, x.vector<T>(), y.vector<T>()), y[0], Trans::adjoint);
      expect(hyla::dotu(ctx_, x.vector<T>(), y.vector<T>()), y[0], Trans::transpose);
      expect(std::pow(hyla::nrm2(ctx_, x.vector<T>()), 2), x[0], Trans::adjoint);
    });
    expect_intact({&x[0], &y[0]}, {});
  }

  // Batches

  void gemm() {
    choose_batch();
    Placed& a = place([&] { return general(m_, k_); });
    Placed& b = place([&] { return general(k_, n_); });
    Placed& c = place([&] { return general(m_, n_); });
    run([&]<typename T>(T) {
      hyla::gemm(ctx_, alpha, a.matrices<T>(), b.matrices<T>(), beta, c.matrices<T>());
    });
    expect_products(a, b, c);
  }

  void syrk() {
    choose_batch();
    const bool hermitian = routine_ == calls::Routine::herk;
    Placed& a = place([&] { return general(n_, k_); });
    Placed& c = place([&] { return definite(n_, symmetry(hermitian)); });
    run([&]<typename T>(T) {
      hermitian ? hyla::herk(ctx_, uplo(), alpha, a.matrices<T>(), beta, c.matrices<T>())
                : hyla::syrk(ctx_, uplo(), alpha, a.matrices<T>(), beta, c.matrices<T>());
    });
    for (Index i = 0; i < members_; ++i) {
      expect_update(c[i], a[i].times(a[i].times(probe(n_), mirror_for(symmetry(hermitian)))));
      expect_intact({&a[i]}, {});
    }
  }

  void trsm() {
    solve([&] { return triangular(n_); },
          [&](auto a, auto b) { hyla::trsm(ctx_, Side::left, uplo(), diag(), 1, a, b); });
  }

  void potrf_and_potrs() {
    solve([&] { return definite(n_); },
          [&](auto a, auto b) {
            hyla::potrf(ctx_, uplo(), a, room_for_infos());
            hyla::potrs(ctx_, uplo(), a, b);
          });
  }

  void posv() {
    solve([&] { return definite(n_); },
          [&](auto a, auto b) { hyla::posv(ctx_, uplo(), a, b, room_for_infos()); });
  }

  void getrf_and_getrs() {
    solve([&] { return needing_pivots(); },
          [&](auto a, auto b) {
            DeviceMatrix<int> pivots(ctx_, n_, members_);
            hyla::getrf(ctx_, a, pivots.data(), room_for_infos());
            hyla::getrs(ctx_, Op::none, a, pivots.data(), b);
            ctx_.synchronize();
          });
  }

  void gesv() {
    solve([&] { return needing_pivots(); },
          [&](auto a, auto b) {
            DeviceMatrix<int> pivots(ctx_, n_, members_);
            hyla::gesv(ctx_, a, pivots.data(), b, room_for_infos());
            ctx_.synchronize();
          });
  }

  void inverse() {
    choose_batch();
    Placed& a = place([&] { return needing_pivots(); });
    run([&]<typename T>(T) {
      hyla::inverse(ctx_, a.matrices<T>(), a.matrices<T>(), room_for_infos());
    });
    for (Index i = 0; i < members_; ++i) {
      const Probe& v = probe(n_);
      expect_equal(a[i].before.times(a[i].times(v)), v);
    }
  }

  void heev() {
    choose_batch();
    Placed& a = place([&] { return definite(n_); });
    Placed& w = place([&] { return reals(n_); });
    Placed& z = place([&] { return general(n_, n_); });
    run([&]<typename T>(T) {
      hyla::heev(ctx_, uplo(), a.matrices<T>(), w.vectors<Real<T>>(), z.matrices<T>(),
                 room_for_infos());
    });
    for (Index i = 0; i < members_; ++i) {
      const Probe& v = probe(n_);
      expect_equal(a[i].before.times(z[i].times(v)), z[i].times(weighted(w[i], v)), threshold + n_);
      expect_equal(z[i].times(z[i].times(v), Trans::adjoint), v, threshold + n_);
    }
  }

 private:
  /// Arguments of one layout, and a copy of them in GPU memory, guards and all.
  class Placed {
   public:
    Placed(Context& ctx, std::vector<Argument> members)
        : members_(std::move(members)),
          skipped_(round_up(guard_words(), widest_entry) - guard_words()),
          memory_(ctx, round_up(skipped_ + on_host(0).size(), widest_entry), count()) {
      for (Index i = 0; i < count(); ++i) {
        copy(ctx, on_host(i), on_gpu(i));
      }
    }

    void fetch(Context& ctx) {
      for (Index i = 0; i < count(); ++i) {
        copy(ctx, on_gpu(i), on_host(i));
      }
    }
    Argument& operator[](Index i) { return members_[i]; }

    template <typename T>
    DeviceView<T> matrix() {
      const Operand& a = members_[0];
      return a.by_rows() ? transposed(DeviceView<T>(first<T>(), a.cols(), a.rows(), a.ld()))
                         : DeviceView<T>(first<T>(), a.rows(), a.cols(), a.ld());
    }
    template <typename T>
    DeviceVectorView<T> vector() {
      const Operand& x = members_[0];
      return {first<T>(), x.rows(), x.by_rows() ? x.ld() : 1};
    }
    template <typename T>
    Batch<DeviceView<T>> matrices() {
      return {matrix<T>(), memory_.rows() / words_in<T>, count()};
    }
    template <typename T>
    Batch<DeviceVectorView<T>> vectors() {
      return {vector<T>(), memory_.rows() / words_in<T>, count()};
    }

   private:
    template <typename T>
    static constexpr Index words_in = sizeof(T) / sizeof(int);
    static constexpr Index widest_entry = words_in<std::complex<double>>;

    [[nodiscard]] Index count() const { return std::ssize(members_); }
    Index guard_words() { return static_cast<int*>(members_[0].data()) - on_host(0).data(); }
    template <typename T>
    T* first() {
      return reinterpret_cast<T*>(on_gpu(0).data() + guard_words());
    }
    HostVectorView<int> on_host(Index i) {
      const std::span<std::byte> bytes = members_[i].memory();
      return {reinterpret_cast<int*>(bytes.data()), std::ssize(bytes) / Index{sizeof(int)}};
    }
    DeviceVectorView<int> on_gpu(Index i) {
      return {memory_.data() + i * memory_.rows() + skipped_, on_host(i).size()};
    }

    std::vector<Argument> members_;
    Index skipped_;  // so that entries are aligned, as the GPU needs
    DeviceMatrix<int> memory_;
  };

  /// Many members, on either side of the order up to which one kernel takes them all.
  void choose_batch() {
    constexpr Index largest_member = 80;
    members_ = random_.between(1, most_members_);
    for (int* size : {&m_, &n_, &k_}) {
      *size = 1 + (*size - 1) % largest_member;
    }
  }
  [[nodiscard]] Index long_vector() const { return n_ * std::min<Index>(k_, 300); }
  [[nodiscard]] Uplo uplo() const { return lower_ ? Uplo::lower : Uplo::upper; }
  [[nodiscard]] Diag diag() const { return unit_ ? Diag::unit : Diag::non_unit; }
  static Symmetry symmetry(bool hermitian) {
    return hermitian ? Symmetry::hermitian : Symmetry::symmetric;
  }

  /// The members have the padding of the first.
  Placed& place(const std::function<Argument()>& make) {
    std::vector<Argument> members;
    while (std::ssize(members) < members_) {
      if (Argument member = make(); members.empty() || member.ld() == members[0].ld()) {
        members.push_back(std::move(member));
      }
    }
    return placed_.emplace_back(ctx_, std::move(members));
  }
  int* room_for_infos() { return infos_.emplace(ctx_, members_, 1).data(); }

  /// Passes `call` a value of the precision's type. Then it fetches every argument, and checks the
  /// guards and the infos.
  void run(auto call) {
    with_scalar(precision_, [&]<typename T>(T) { call(Public<T>{}); });
    for (Placed& placed : placed_) {
      placed.fetch(ctx_);
      for (Index i = 0; i < members_; ++i) {
        expect_intact({}, {&placed[i]});
      }
    }
    if (infos_) {
      std::vector<int> infos(members_);
      copy(ctx_, infos_->view(), HostView<int>(infos, members_, 1));
      info_ = std::ranges::max(infos, {}, [](int info) { return info != 0; });
    }
  }

  /// `call` takes a batch of what `make` gives, and one of right-hand sides.
  void solve(const std::function<Argument()>& make, auto call) {
    choose_batch();
    Placed& a = place(make);
    Placed& b = place([&] { return general(n_, k_); });
    run([&]<typename T>(T) { call(a.matrices<T>(), b.matrices<T>()); });
    expect_solutions(a, b);
  }

  void expect_update(const Argument& c, const Probe& product) {
    expect_equal(c.times(probe_), alpha * product + beta * c.before.times(probe_));
  }

  void expect_products(Placed& a, Placed& b, Placed& c) {
    for (Index i = 0; i < members_; ++i) {
      expect_update(c[i], a[i].times(b[i].times(probe(b[i].cols()))));
      expect_intact({&a[i], &b[i]}, {});
    }
  }

  void expect_solutions(Placed& a, Placed& b) {
    for (Index i = 0; i < members_; ++i) {
      const Probe& v = probe(b[i].cols());
      expect_equal(a[i].before.times(b[i].times(v)), b[i].before.times(v));
    }
  }

  static constexpr float alpha = 0.75;
  static constexpr float beta = -1.25;

  Context ctx_;
  Index most_members_;
  Index members_ = 1;
  std::deque<Placed> placed_;
  std::optional<DeviceMatrix<int>> infos_;
};

}  // namespace hyla::test
