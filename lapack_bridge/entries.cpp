#include "entries.hpp"

#include <algorithm>
#include <array>
#include <functional>
#include <memory>
#include <type_traits>
#include <utility>

#include "adapters/cholesky.hpp"
#include "adapters/eigen.hpp"
#include "adapters/level3.hpp"
#include "adapters/lu.hpp"
#include "adapters/qr.hpp"
#include "adapters/svd.hpp"
#include "boundary.hpp"
#include "conventions.hpp"

namespace hyla::bridge {
namespace {

using host::Integers;
using host::Part;

/// Refers to a lambda of any type. Unlike std::function, it costs next to nothing to compile.
template <typename Argument>
class Step {
 public:
  template <typename Lambda>
  explicit Step(const Lambda& lambda)
      : lambda_(&lambda), take_([](const void* erased, Argument argument) {
          (*static_cast<const Lambda*>(erased))(argument);
        }) {}

  void operator()(Argument argument) const { take_(lambda_, argument); }

 private:
  const void* lambda_;
  void (*take_)(const void*, Argument);
};

/// What becomes of any call that has not been passed straight on. See Description.
[[gnu::noinline]] void see_through(const Target& target, bool valid, bool small,
                                   Step<void*> forward_to, Step<offload::Client&> run) {
  // An invalid call arrives with nothing held, since a program's `xerbla_` may throw or longjmp.
  const bool declined = small || !target.can_rescue;
  if (!valid || host::Inside::active() || (declined && target.function == target.original)) {
    return forward_to(target.original);
  }
  // A library that the settings name may itself call the original, and must then get it.
  const auto on_cpu = [&] {
    const host::Inside inside;
    forward_to(target.function);
  };
  if (declined) {
    return on_cpu();
  }
  at_boundary([&] {
    const host::Using::Work as_called = std::ref(on_cpu);
    const host::Using own(*target.library, target.form().routine().in_steps ? nullptr : &as_called);
    run(client());
  });
}

/// The entries of one form, for every set. `Convention` describes and forwards its calls.
template <typename Convention, typename = typename Convention::Signature>
class Entries;

template <typename Convention, typename... Raw>
class Entries<Convention, void(Raw...)> {
 public:
  static inline constinit std::array<Target, entry_sets> targets{};

  static void* entry(std::size_t set) {
    static constexpr auto all = []<std::size_t... Set>(std::index_sequence<Set...>) {
      return std::array{&enter<Set>...};
    }
    (std::make_index_sequence<entry_sets>());
    return reinterpret_cast<void*>(all.at(set));
  }

 private:
  /// As a real number, the set travels in a register however many the arguments. So this is a
  /// jump, and copies none of them.
  template <std::size_t Set>
  static void enter(Raw... arguments) {
    serve(arguments..., double{Set});
  }

  /// Flattened, the test for a small call keeps nothing of the description but that one flag.
  [[gnu::noinline, gnu::flatten]] static void serve(Raw... arguments, double set) {
    Target& target = targets[static_cast<int>(set)];
    const auto passes = [&](bool wide) {
      const auto call = Convention::describe(wide, arguments...);
      void* const original = target.original.load(std::memory_order_relaxed);
      if (!call.small || target.function.load(std::memory_order_relaxed) != original) {
        return false;
      }
      return forward(call, original, arguments...);
    };
    const Integers integers = target.integers.load(std::memory_order_acquire);
    if ((integers == Integers::narrow && passes(false)) ||
        (integers == Integers::wide && passes(true))) {
      return;
    }
    consider(arguments..., target);
  }

  [[gnu::noinline, gnu::cold]] static void consider(Raw... arguments, Target& target) {
    if (target.integers == Integers::not_probed) {
      target.probe();
    }
    const Integers integers = target.integers;  // once, since a racing first call may aim anew
    if (integers != Integers::narrow && integers != Integers::wide) {
      return Convention::forward(target.original, arguments...);
    }
    const auto call = Convention::describe(integers == Integers::wide, arguments...);
    bool stands = true;
    const auto forward_to = [&](void* function) { stands = forward(call, function, arguments...); };
    const auto see_to_it = [&](bool small) {
      see_through(target, call.valid, small, Step<void*>(forward_to),
                  Step<offload::Client&>(call.run));
    };
    see_to_it(call.small);
    if (!stands) {
      see_to_it(false);
    }
  }

  /// Says whether the result stands.
  static bool forward(const auto& call, void* function, Raw... arguments) {
    if (call.valid && call.refuses()) {
      return true;
    }
    Convention::forward(function, arguments...);
    if (call.valid) {
      call.amend();
    }
    return !call.valid || call.stands();
  }
};

/// Fortran's form, and for a routine of the BLAS also CBLAS's.
template <calls::Kind K>
constexpr auto forms_of() {
  constexpr auto describe = adapter<K.routine, ScalarOf<K.precision>>;
  static_assert(!std::is_null_pointer_v<decltype(describe)>, "the routine lacks an adapter");

  using Fortran = Entries<FortranConvention<describe>>;
  constexpr Form fortran{K, false, Fortran::entry, Fortran::targets.data()};
  if constexpr (entry(K.routine).part == Part::blas) {
    using Cblas = Entries<CblasConvention<describe>>;
    return std::array{fortran, Form{K, true, Cblas::entry, Cblas::targets.data()}};
  } else {
    return std::array{fortran};
  }
}

template <std::size_t... Sizes>
constexpr auto joined(const std::array<Form, Sizes>&... lists) {
  std::array<Form, (Sizes + ...)> all{};
  auto* end = all.begin();
  ((end = std::ranges::copy(lists, end).out), ...);
  return all;
}

constexpr auto forms = []<std::size_t... Each>(std::index_sequence<Each...>) {
  return joined(forms_of<calls::kinds_taken_over[Each]>()...);
}
(std::make_index_sequence<calls::kinds_taken_over.size()>());

}  // namespace

offload::Client& client() {
  // No guard, which a fork could strand; and no destructor, since atexit handlers make calls.
  static std::atomic<offload::Client*> instance{nullptr};
  offload::Client* first = instance.load(std::memory_order_acquire);
  if (first == nullptr) {
    auto fresh = std::make_unique<offload::Client>();
    if (instance.compare_exchange_strong(first, fresh.get())) {
      first = fresh.release();
    }
  }
  return *first;
}

std::span<const Form> every_form() {
  return forms;
}

const Form* find_form(std::string_view name) {
  constexpr std::string_view cblas_prefix = "cblas_";
  const bool cblas = name.starts_with(cblas_prefix);
  if (!cblas && !name.ends_with('_')) {
    return nullptr;
  }
  name = cblas ? name.substr(cblas_prefix.size()) : name.substr(0, name.size() - 1);
  const auto* const found = std::ranges::find_if(forms, [&](const Form& form) {
    return form.cblas == cblas && name.starts_with(letter_of(form.kind.precision)) &&
           name.substr(1) == form.routine().name_in(form.kind.precision);
  });
  return found != forms.end() ? found : nullptr;
}

}  // namespace hyla::bridge
