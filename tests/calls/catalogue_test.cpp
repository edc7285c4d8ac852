// What the catalogue's users take for granted.
#include <gtest/gtest.h>

#include <set>
#include <string>

#include "calls/kind.hpp"
#include "host/library.hpp"

namespace hyla::test {
namespace {

using calls::Kind;

TEST(Catalogue, EachKindHasItsOwnNameAndSlot) {
  std::set<std::string> names;
  std::set<std::size_t> slots;
  for (const Kind kind : calls::every_kind) {
    EXPECT_TRUE(names.insert(kind.name()).second) << kind.name();
    EXPECT_TRUE(slots.insert(kind.index()).second) << kind.name();
    EXPECT_LT(kind.index(), Kind::slots);
  }
  EXPECT_TRUE(names.contains("dsposv"));
  EXPECT_TRUE(names.contains("zcposv"));
  EXPECT_TRUE(names.contains("cher2k"));
  EXPECT_FALSE(names.contains("ssposv"));
  EXPECT_FALSE(names.contains("dherk"));
}

TEST(Catalogue, TheCpuLibraryHasEveryKind) {
  for (const Kind kind : calls::every_kind) {
    EXPECT_NO_THROW(static_cast<void>(host::library().routine(kind))) << kind.name();
  }
}

TEST(Catalogue, WhatIsTakenOverHasACostAndRescuersInItsPrecision) {
  for (const Kind kind : calls::kinds_taken_over) {
    const calls::Entry& routine = entry(kind.routine);
    ASSERT_NE(routine.cost, nullptr) << kind.name();
    EXPECT_GT(routine.cost(8, 8, 8).flops, 0) << kind.name();
    for (const Kind other : calls::every_kind) {
      const calls::Routine needed =
          is_complex(kind.precision) ? other.routine : symmetric_form(other.routine);
      EXPECT_TRUE(!routine.rescuers.contains(other.routine) ||
                  entry(needed).precisions.contains(kind.precision))
          << kind.name() << " needs " << other.name();
    }
  }
}

}  // namespace
}  // namespace hyla::test
