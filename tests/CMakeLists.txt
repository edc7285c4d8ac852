# hyla-tests, once for each device and from the same objects. Files named *_sim_test.cpp use the
# simulated device's controls, and go into its program alone.
if(NOT HYLA_TESTS)
  return()
endif()

enable_testing()
find_package(GTest REQUIRED)
find_library(HYLA_OPENBLAS openblas REQUIRED)
find_library(HYLA_LAPACKE lapacke REQUIRED)

add_library(hyla_test_headers INTERFACE)
target_include_directories(hyla_test_headers INTERFACE .)
target_link_libraries(hyla_test_headers INTERFACE hyla_headers GTest::gtest)

file(GLOB support CONFIGURE_DEPENDS support/*.cpp)
list(FILTER support EXCLUDE REGEX "/device\\.cpp$")
add_library(hyla_test_support OBJECT ${support})
target_link_libraries(hyla_test_support PRIVATE hyla_test_headers)

file(GLOB cases CONFIGURE_DEPENDS *.cpp)
file(GLOB simulated_cases CONFIGURE_DEPENDS *_sim_test.cpp)
# The loops that matter are in the support code, and optimising assertions is most of a build.
set_source_files_properties(${cases} PROPERTIES COMPILE_OPTIONS -O0)
list(FILTER cases EXCLUDE REGEX "_sim_test\\.cpp$")
add_library(hyla_test_cases OBJECT ${cases})
target_link_libraries(hyla_test_cases PRIVATE hyla_test_headers)

# hyla_test_program(TARGET LIBRARY l FOLDER f LABEL x SHARDS n REAL 0|1 [SOURCES s...])
function(hyla_test_program target)
  cmake_parse_arguments(PARSE_ARGV 1 program "" "LIBRARY;FOLDER;LABEL;SHARDS;REAL" SOURCES)
  add_executable(${target} support/device.cpp ${program_SOURCES})
  target_compile_definitions(${target} PRIVATE HYLA_REAL_DEVICE=${program_REAL})
  # OpenBLAS comes first, so that LAPACKE calls it whatever the system's default LAPACK is.
  target_link_libraries(${target} PRIVATE hyla_test_cases hyla_test_support hyla_test_headers
    ${program_LIBRARY} GTest::gtest_main ${HYLA_OPENBLAS} ${HYLA_LAPACKE})
  set_target_properties(${target} PROPERTIES
    OUTPUT_NAME hyla-tests RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/${program_FOLDER})

  foreach(shard RANGE 1 ${program_SHARDS})
    math(EXPR index "${shard} - 1")
    set(name ${program_LABEL}.${shard}_of_${program_SHARDS})
    add_test(NAME ${name} COMMAND ${target} --gtest_brief=1)
    set_tests_properties(${name} PROPERTIES LABELS ${program_LABEL}
      ENVIRONMENT "GTEST_TOTAL_SHARDS=${program_SHARDS};GTEST_SHARD_INDEX=${index}")
  endforeach()
endfunction()

if(TARGET hyla_static)
  hyla_test_program(hyla-tests LIBRARY hyla_static FOLDER bin LABEL gpu SHARDS 1 REAL 1)
endif()

if(TARGET hyla_sim_static)
  hyla_test_program(hyla-sim-tests LIBRARY hyla_sim_static FOLDER sim/bin LABEL sim SHARDS 4 REAL 0
    SOURCES ${simulated_cases})
endif()

if(EXISTS ${CMAKE_CURRENT_SOURCE_DIR}/bridge/CMakeLists.txt)
  add_subdirectory(bridge)
endif()
