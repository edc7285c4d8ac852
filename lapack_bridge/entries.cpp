#include "entries.hpp"

#include <array>
#include <cstddef>
#include <cstdint>
#include <utility>

#include "boundary.hpp"
#include "routines.hpp"

namespace hyla::bridge {
namespace {

/// Carries out a call that is not small, or returns false to leave it to the host. An invalid call
/// gets there with nothing held, since a program's `xerbla_` may throw or longjmp.
template <auto Routine, typename... Values>
[[gnu::noinline]] bool take_over(const Host& host, Values... values) {
  const auto call = Routine(values...);
  if (!call.valid || host::Inside::active()) {
    return false;
  }
  at_boundary([&] {
    const host::Using callers_own(*host.library.load(std::memory_order_relaxed));
    call.run(engine());
  });
  return true;
}

/// Gives a call to hyla or, through `forward`, to the host. Inlined, the test for a small call
/// keeps nothing of the description but that one flag.
template <auto Routine, typename Forward, typename... Values>
[[gnu::always_inline]] inline void dispatch(const Host& host, Forward forward, Values... values) {
  const auto call = Routine(values...);
  if (call.small || !take_over<Routine>(host, values...)) {
    forward(host.function.load(std::memory_order_relaxed));
    if (call.valid) {
      call.amend();
    }
  }
}

/// Fortran passes an option as a string, and a number by its address.
template <typename Value>
using ByReference =
    std::conditional_t<std::is_enum_v<Value>, const char*,
                       std::conditional_t<std::is_pointer_v<Value>, Value, const Value*>>;

template <typename Value>
Value value_of(ByReference<Value> argument) {
  if constexpr (std::is_enum_v<Value>) {
    return option_from<Value>(*argument);
  } else if constexpr (std::is_pointer_v<Value>) {
    return argument;
  } else {
    return *argument;
  }
}

constexpr auto capitals = [] {
  std::array<char, 256> table{};
  for (std::size_t code = 0; code < table.size(); ++code) {
    table[code] = capital(static_cast<char>(code));
  }
  return table;
}();

/// OpenBLAS's trtrs takes no small letters.
template <typename Value>
ByReference<Value> for_host(ByReference<Value> argument) {
  if constexpr (std::is_enum_v<Value>) {
    return &capitals[static_cast<unsigned char>(*argument)];
  } else {
    return argument;
  }
}

template <std::size_t>
using Length = std::size_t;

/// The two forms of a routine under one naming.
template <Naming N, auto Routine, typename = decltype(Routine)>
struct Forms;

template <Naming N, auto Routine, typename Described, typename... Values>
struct Forms<N, Routine, Described (*)(LayoutOption, Values...)> {
  static inline Host cblas_host;
  static inline Host fortran_host;

  [[gnu::flatten]] static void cblas(LayoutOption layout, Values... values) {
    const auto forward = [&](void* function) {
      reinterpret_cast<decltype(&cblas)>(function)(layout, values...);
    };
    dispatch<Routine>(cblas_host, forward, layout, values...);
  }

  [[gnu::flatten]] static void fortran(ByReference<Values>... arguments) {
    const auto forward = [&](void* function) {
      constexpr std::size_t strings = (std::size_t{std::is_enum_v<Values>} + ...);
      with_lengths(function, std::make_index_sequence<strings>(), arguments...);
    };
    dispatch<Routine>(fortran_host, forward, LayoutOption::column_major,
                      value_of<Values>(arguments)...);
  }

  /// C callers omit Fortran's hidden string lengths, so they are never read; a Fortran host needs
  /// them, so they are always passed.
  template <std::size_t... Each>
  static void with_lengths(void* function, std::index_sequence<Each...> /*strings*/,
                           ByReference<Values>... arguments) {
    using Function = void (*)(ByReference<Values>..., Length<Each>...);
    reinterpret_cast<Function>(function)(for_host<Values>(arguments)..., Length<Each>{1}...);
  }
};

struct Row {
  std::string_view name;
  Entry fortran;
  Entry cblas;
};

template <Naming N, auto Routine>
Row lapack(std::string_view name) {
  using F = Forms<N, Routine>;
  return {name, {reinterpret_cast<void*>(&F::fortran), &F::fortran_host}, {}};
}

template <Naming N, auto Routine>
Row blas(std::string_view name) {
  using F = Forms<N, Routine>;
  Row row = lapack<N, Routine>(name);
  row.cblas = {reinterpret_cast<void*>(&F::cblas), &F::cblas_host};
  return row;
}

template <Naming N>
using Integer = std::conditional_t<N.wide_suffix, std::int64_t, std::int32_t>;

template <Naming N, typename T, typename I = Integer<N>>
Row find_in_precision(std::string_view name) {
  const std::array rows{blas<N, gemm<I, T>>("gemm"),
                        blas<N, symm<I, T>>("symm"),
                        blas<N, syrk<I, T>>("syrk"),
                        blas<N, syr2k<I, T>>("syr2k"),
                        blas<N, triangular<I, T, offload::trmm<T>>>("trmm"),
                        blas<N, triangular<I, T, offload::trsm<T>>>("trsm"),
                        lapack<N, trtrs<I, T>>("trtrs"),
                        lapack<N, potrf<I, T>>("potrf"),
                        lapack<N, potrs<I, T>>("potrs"),
                        lapack<N, posv<I, T>>("posv"),
                        lapack<N, potri<I, T>>("potri")};
  for (const Row& row : rows) {
    if (row.name == name) {
      return row;
    }
  }
  return {};
}

template <Naming N>
Row find_row(std::string_view name) {
  if (name == "dsposv") {
    return lapack<N, dsposv<Integer<N>>>(name);
  }
  if (name.starts_with('s')) {
    return find_in_precision<N, float>(name.substr(1));
  }
  return name.starts_with('d') ? find_in_precision<N, double>(name.substr(1)) : Row{};
}

}  // namespace

offload::Engine& engine() {
  static auto* const instance = new offload::Engine;  // outlives atexit handlers
  return *instance;
}

Entry find_entry(Naming naming, std::string_view name) {
  const auto find =
      naming.scipy_prefix
          ? (naming.wide_suffix ? find_row<Naming{true, true}> : find_row<Naming{true, false}>)
          : (naming.wide_suffix ? find_row<Naming{false, true}> : find_row<Naming{false, false}>);
  constexpr std::string_view cblas = "cblas_";
  return name.starts_with(cblas) ? find(name.substr(cblas.size())).cblas
                                 : find(name.substr(0, name.size() - 1)).fortran;
}

}  // namespace hyla::bridge
