# The standard headers, which are otherwise half of what a C++ file costs to compile. Only a release
# with g++ precompiles them. clang-tidy and the install tests catch a missing include.

if(PROJECT_IS_TOP_LEVEL AND CMAKE_BUILD_TYPE STREQUAL "Release" AND CMAKE_CXX_COMPILER_ID STREQUAL "GNU")
  file(CONFIGURE OUTPUT standard_headers.cpp CONTENT "")
  add_library(hyla_standard_headers OBJECT ${PROJECT_BINARY_DIR}/standard_headers.cpp)
  target_precompile_headers(hyla_standard_headers PRIVATE
    <algorithm> <array> <atomic> <chrono> <cmath> <complex> <condition_variable> <deque> <functional>
    <map> <memory> <mutex> <optional> <span> <stdexcept> <string> <thread> <vector>)
  # A change of preset must not precompile them again: ccache would take every user for a new file.
  set_target_properties(hyla_standard_headers PROPERTIES COMPILE_WARNING_AS_ERROR OFF)
endif()

# hyla_use_precompiled_headers(TARGET) suits a library that is optimised, at any level, if the tree
# is; and that is sanitized if the tree is.
function(hyla_use_precompiled_headers target)
  if(TARGET hyla_standard_headers)
    target_precompile_headers(${target} REUSE_FROM hyla_standard_headers)
  endif()
endfunction()
