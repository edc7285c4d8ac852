// What every public entry point does around its work: check the arguments, enter the GPU, and put
// the routine's name on whatever goes wrong.
#pragma once

#include <hyla/blas.hpp>
#include <hyla/cholesky.hpp>
#include <hyla/context.hpp>
#include <hyla/views.hpp>

#include <algorithm>
#include <array>
#include <cstddef>
#include <limits>
#include <optional>
#include <span>
#include <string>
#include <type_traits>

#include "api/native.hpp"
#include "api/operand.hpp"
#include "calls/log.hpp"
#include "core/matrix.hpp"
#include "offload/transport/client.hpp"
#include "runtime/error.hpp"
#include "runtime/gpu.hpp"

namespace hyla::api {

using offload::Client;
using runtime::Gpu;

/// Whether a call on device views returns only when its work is done, or leaves that to a later
/// call. Either rules out capture.
enum class Waits { no, later, yes };

/// One call of a public routine. An entry point declares its operands, states how their shapes
/// must fit, and ends in `run`. Every refusal is an Error thrown before anything is written. An
/// operand whose elements are not const is an output.
class Call {
 public:
  Call(const Context& ctx, const char* routine);

  template <typename T, Memory M>
  Matrix<Native<T>> matrix(const char* name, Batch<MatrixView<T, M>> views) {
    const MatrixView<T, M> a = views.first();
    const bool flipped = a.is_transposed();
    declare<T>({.kind = Operand::Kind::matrix,
                .name = name,
                .memory = M,
                .data = a.data(),
                .line_length = flipped ? a.cols() : a.rows(),
                .lines = flipped ? a.rows() : a.cols(),
                .pitch = a.ld(),
                .transposed = flipped,
                .stride = views.stride(),
                .count = views.count()});
    const Index ld = a.ld() > 0 ? a.ld() : 1;  // BLAS refuses 0, even for an empty matrix
    const Index row_step = flipped ? ld : 1;
    const Index col_step = flipped ? 1 : ld;
    return {native(a.data()), a.rows(),       a.cols(),      row_step,
            col_step,         views.stride(), views.count(), a.is_conjugated()};
  }

  template <typename T, Memory M>
  Vector<Native<T>> vector(const char* name, Batch<VectorView<T, M>> views) {
    const VectorView<T, M> x = views.first();
    declare<T>({.kind = Operand::Kind::vector,
                .name = name,
                .memory = M,
                .data = x.data(),
                .lines = x.size(),
                .pitch = x.inc(),
                .stride = views.stride(),
                .count = views.count()});
    const bool backwards = x.inc() < 0 && x.size() > 0 && views.count() > 0;
    T* const first = backwards ? x.data() - (x.size() - 1) * x.inc() : x.data();
    return {native(first), x.size(), x.inc(), views.stride(), views.count()};
  }

  template <typename T, Memory M>
  auto matrix(const char* name, MatrixView<T, M> a) {
    return matrix(name, batch(a, 0, 1));
  }

  template <typename T, Memory M>
  auto vector(const char* name, VectorView<T, M> x) {
    return vector(name, batch(x, 0, 1));
  }

  /// A matrix, or a batch, that must be square.
  template <typename View>
  auto square(const char* name, View view) {
    const auto a = matrix(name, view);
    if (a.rows != a.cols) {
      refuse_shapes(std::string(name) + " must be square");
    }
    return a;
  }

  /// A square matrix, or a batch, of which only the `uplo` triangle takes part.
  template <typename View>
  auto triangle(const char* name, Uplo uplo, View view, Diag diag = Diag::non_unit) {
    enums(uplo, diag);
    const auto a = square(name, view);
    Operand& operand = operands_.at(declared_ - 1);
    operand.fill = fill_of(operand.transposed ? flip(uplo) : uplo);
    operand.diag = diag;
    return a;
  }

  /// A plain pointer to `size` elements.
  template <typename T>
  void array(const char* name, T* data, Index size, Memory memory) {
    declare<T>({.kind = Operand::Kind::array,
                .name = name,
                .memory = memory,
                .data = data,
                .lines = size});
  }

  /// Room for the pivots of each member of A.
  template <typename T>
  void pivots(int* data, Matrix<T> a, Memory memory) {
    fit(a.empty() || a.rows <= std::numeric_limits<int>::max(),
        "the rows must be few enough for a pivot, which is an int, to name");
    array("pivots", data, std::min(a.rows, a.cols) * a.count, memory);
  }

  /// The pivots of `count` matrices of this order. Those in host memory must name their rows.
  void given_pivots(const int* data, Index order, Index count, Memory memory);

  /// Refuses a norm that is negative.
  void norm(double value) const;

  /// Refuses a value that is none of its type's enumerators.
  template <typename... Enums>
  void enums(Enums... values) const {
    (check_enum(values), ...);
  }

  /// Refuses shapes that break `rule`, as in "A's columns must match B's rows". The message lists
  /// every operand's shape.
  void fit(bool holds, const char* rule) const {
    if (!holds) {
      refuse_shapes(rule);
    }
  }

  /// The square A must be able to multiply B from that side.
  void fit_side(Side side, Index a_order, Index b_rows, Index b_cols) const {
    if (side == Side::left) {
      fit(a_order == b_rows, "on the left, A must match the rows of B");
    } else {
      fit(a_order == b_cols, "on the right, A must match the columns of B");
    }
  }

  /// Refuses an output that is found to share an entry with another operand.
  void disjoint() const;

  /// Refuses an output that starts where another operand does and, if the call `reads_inputs`, one
  /// that is not disjoint.
  void not_in_place(bool reads_inputs = true) const;

  /// Leaves the first operand out of later checks, since an output has exactly its entries.
  void forget_first() { operands_.front() = operands_.at(--declared_); }

  /// How HYLA_LOG names the call if it runs on device views. The offload layer logs the others.
  template <typename T>
  void log_as(calls::Routine routine, Matrix<T> output, Index k) {
    logged_ = calls::request(routine, output, k);
  }

  [[noreturn]] void refuse(const std::string& why) const;

  [[nodiscard]] Client& client() const { return *client_; }

  /// Returns `work(Gpu&)`, called with the GPU current and the context's math mode on its queues.
  template <typename Work>
  auto on_device(Work work, Waits waits = Waits::no) {
    Gpu& gpu = open_gpu();
    try {
      const runtime::DeviceScope scope(gpu.context);
      admit(gpu, waits);
      std::optional<calls::Stopwatch> stopwatch;
      if (logged_) {
        stopwatch.emplace(logged_->kind, calls::Processor::gpu);
      }
      if constexpr (std::is_void_v<decltype(work(gpu))>) {
        work(gpu);
        finish(gpu, waits);
      } else {
        auto result = work(gpu);
        finish(gpu, waits);
        return result;
      }
    } catch (const runtime::GpuError& error) {
      refuse(error.what());
    }
  }

  /// Returns `work(Client&)`, called once the context's stream, if it has one, is idle.
  template <typename Work>
  auto on_host(Work work) {
    admit_host();
    try {
      return work(*client_);
    } catch (const runtime::GpuError& error) {
      refuse(error.what());
    }
  }

  /// Whichever of the two suits views in memory `M`.
  template <Memory M, typename DeviceWork, typename HostWork>
  auto run(DeviceWork device_work, HostWork host_work, Waits waits = Waits::no) {
    if constexpr (M == Memory::device) {
      return on_device(device_work, waits);
    } else {
      return on_host(host_work);
    }
  }

 private:
  static constexpr std::size_t most_operands = 5;

  template <typename T>
  void declare(Operand operand) {
    operand.element_bytes = sizeof(T);
    operand.alignment = operand.memory == Memory::device ? sizeof(T) : alignof(T);
    operand.output = !std::is_const_v<T>;
    add(operand);
  }
  void add(const Operand& operand);

  void check_enum(Uplo value) const;
  void check_enum(Side value) const;
  void check_enum(Diag value) const;
  void check_enum(Op value) const;
  void check_enum(Norm value) const;
  void check_enum(Panel value) const;
  void check_enum(Math value) const;
  void check_enum(DoubleMath value) const;
  void check_enum(Offload value) const;
  void check_enum(GemmKernel value) const;

  [[noreturn]] void refuse_shapes(const std::string& rule) const;
  void refuse_sharing(bool (*share)(const Operand&, const Operand&)) const;

  [[nodiscard]] std::span<const Operand> operands() const { return {operands_.data(), declared_}; }
  Gpu& open_gpu();
  void check_residence() const;
  void refuse_capture(const Gpu& gpu) const;
  void admit(const Gpu& gpu, Waits waits) const;
  static void finish(const Gpu& gpu, Waits waits);
  void admit_host() const;

  const char* routine_;
  Client* client_;
  std::array<Operand, most_operands> operands_;
  std::size_t declared_ = 0;
  std::optional<calls::Request> logged_;
};

}  // namespace hyla::api
