#include <gtest/gtest.h>

#include <iostream>
#include <string_view>

#include "support/placement.hpp"

int main(int argc, char** argv) {
  testing::InitGoogleTest(&argc, argv);
  // A run that is there to test a GPU must not count as passed without one.
  if (argc > 1 && std::string_view(argv[1]) == "--skip-without-gpu" && !hyla::test::has_gpu()) {
    constexpr int skipped = 77;
    std::cout << hyla::test::context().describe() << '\n';
    return skipped;
  }
  return RUN_ALL_TESTS();
}
