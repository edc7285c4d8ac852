// A routine in one precision, and the lists of them that follow from the catalogue.
#pragma once

#include <array>
#include <cstddef>
#include <string>

#include "calls/catalogue.hpp"

namespace hyla::calls {

struct Kind {
  Routine routine;
  Precision precision;

  /// The size of a table with a place for each `index`.
  static constexpr std::size_t slots = routine_count * every_precision.size();

  [[nodiscard]] constexpr std::size_t index() const {
    return static_cast<std::size_t>(routine) * every_precision.size() +
           static_cast<std::size_t>(precision);
  }
  /// As in "dgemm".
  [[nodiscard]] std::string name() const {
    return letter_of(precision) + std::string(entry(routine).name_in(precision));
  }
};

/// The kinds, in the catalogue's order, whose entries pass `Test`.
template <auto Test>
constexpr auto kinds_where() {
  constexpr auto visit_each = [](auto visit) {
    std::size_t count = 0;
    for (std::size_t index = 0; index < routine_count; ++index) {
      for (const Precision precision : every_precision) {
        if (catalogue[index].precisions.contains(precision) && Test(catalogue[index])) {
          visit(count++, Kind{static_cast<Routine>(index), precision});
        }
      }
    }
    return count;
  };
  std::array<Kind, visit_each([](std::size_t, Kind) {})> kinds{};
  visit_each([&](std::size_t place, Kind kind) { kinds[place] = kind; });
  return kinds;
}

inline constexpr auto every_kind = kinds_where<[](const Entry&) { return true; }>();

/// What the bridge takes over.
inline constexpr auto kinds_taken_over =
    kinds_where<[](const Entry& routine) { return routine.taken_over(); }>();

}  // namespace hyla::calls
