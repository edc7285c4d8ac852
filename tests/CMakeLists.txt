# hyla-tests, once for each device and from the same objects. Files named *_sim_test.cpp use the
# simulated device's controls, and go into its program alone.

find_package(GTest REQUIRED)
find_library(HYLA_OPENBLAS openblas REQUIRED)
find_library(HYLA_LAPACKE lapacke REQUIRED)

add_library(hyla_test_headers INTERFACE)
target_include_directories(hyla_test_headers INTERFACE .)
target_link_libraries(hyla_test_headers INTERFACE hyla_headers GTest::gtest)

file(GLOB support CONFIGURE_DEPENDS support/*.cpp)
list(FILTER support EXCLUDE REGEX "/device\\.cpp$")
# The Matrix Market reader is the example's, which may not be part of this build.
set(reader matrix_market.cpp symmetric_matrix.cpp text.cpp)
list(TRANSFORM reader PREPEND ${PROJECT_SOURCE_DIR}/examples/solve_spd/)
add_library(hyla_test_support OBJECT ${support} ${reader})
target_link_libraries(hyla_test_support PRIVATE hyla_test_headers)

# The folders that mirror src/.
file(GLOB layers CONFIGURE_DEPENDS RELATIVE ${PROJECT_SOURCE_DIR}/src ${PROJECT_SOURCE_DIR}/src/*)
list(TRANSFORM layers APPEND /*_test.cpp)
file(GLOB cases CONFIGURE_DEPENDS ${layers})
set(simulated_cases ${cases})
list(FILTER simulated_cases INCLUDE REGEX "_sim_test\\.cpp$")
# The loops that matter are in the support code, and optimising assertions is most of a build.
set_source_files_properties(${cases} PROPERTIES COMPILE_OPTIONS -O0)
list(FILTER cases EXCLUDE REGEX "_sim_test\\.cpp$")
add_library(hyla_test_cases OBJECT ${cases})
target_include_directories(hyla_test_cases PRIVATE ${PROJECT_SOURCE_DIR}/examples)
target_link_libraries(hyla_test_cases PRIVATE hyla_test_headers)
set_target_properties(hyla_test_support hyla_test_cases PROPERTIES HYLA_UNSANITIZED ON)

function(hyla_test_program target library folder)
  add_executable(${target} support/device.cpp)
  # OpenBLAS comes first, so that LAPACKE calls it whatever the system's default LAPACK is.
  target_link_libraries(${target} PRIVATE hyla_test_cases hyla_test_support hyla_test_headers
    ${library} ${HYLA_OPENBLAS} ${HYLA_LAPACKE})
  set_target_properties(${target} PROPERTIES
    OUTPUT_NAME hyla-tests RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/${folder})
endfunction()

# hyla_test_run(NAME PROGRAM LABELS label... [ARGUMENTS argument...] [ENVIRONMENT NAME=value...])
function(hyla_test_run name program)
  cmake_parse_arguments(PARSE_ARGV 2 run "" "" "LABELS;ARGUMENTS;ENVIRONMENT")
  add_test(NAME ${name} COMMAND ${program} --gtest_brief=1 ${run_ARGUMENTS})
  set_tests_properties(${name} PROPERTIES
    LABELS "${run_LABELS}" ENVIRONMENT "${run_ENVIRONMENT}" SKIP_RETURN_CODE 77)
endfunction()

if(TARGET hyla_static)
  hyla_test_program(hyla-tests hyla_static bin)
  file(GLOB test_kernels CONFIGURE_DEPENDS kernels/*.cu)
  hyla_objects(hyla_test_kernels ${test_kernels})
  target_link_libraries(hyla-tests PRIVATE hyla_test_kernels)
  hyla_test_run(gpu hyla-tests LABELS gpu ARGUMENTS --skip-without-gpu)
  hyla_test_run(no_gpu hyla-tests ENVIRONMENT CUDA_VISIBLE_DEVICES=-1)
endif()

if(TARGET hyla_sim_static)
  add_library(hyla_test_simulated_cases OBJECT ${simulated_cases})
  target_link_libraries(hyla_test_simulated_cases PRIVATE hyla_test_headers hyla_sim_headers)
  set_target_properties(hyla_test_simulated_cases PROPERTIES HYLA_UNSANITIZED ON)
  hyla_test_program(hyla-sim-tests hyla_sim_static sim/bin)
  target_link_libraries(hyla-sim-tests PRIVATE hyla_test_simulated_cases hyla_sim_test_kernels)

  foreach(shard RANGE 3)
    hyla_test_run(sim.shard_${shard} hyla-sim-tests LABELS sim asan
      ENVIRONMENT GTEST_TOTAL_SHARDS=4 GTEST_SHARD_INDEX=${shard})
  endforeach()
  # Smaller GPUs choose other kernels and block sizes.
  hyla_test_run(sim.sm_75 hyla-sim-tests LABELS sim ENVIRONMENT HYLA_SIM_ARCH=75
    ARGUMENTS --gtest_filter=*double_device*:*float_device_accurate*:GemmCore.Aligned*)
  set_tests_properties(sim.sm_75 PROPERTIES COST 100)  # the longest under ASan, so it starts first
  hyla_test_run(sim.sm_86 hyla-sim-tests LABELS sim ENVIRONMENT HYLA_SIM_ARCH=86
    ARGUMENTS --gtest_filter=Level3.*/double_device:Cholesky.Factors*/double_device:GemmCore.Aligned*)
  hyla_test_run(sim.shuffled hyla-sim-tests LABELS sim ENVIRONMENT HYLA_SIM_BLOCKS=shuffled:7
    ARGUMENTS --gtest_filter=*double_device*-Emulated*)
  hyla_test_run(sim.threads hyla-sim-tests LABELS tsan ARGUMENTS --gtest_filter=Threads.*)
endif()

add_subdirectory(bridge)
add_subdirectory(process)
if(TARGET hyla_sim_python)
  add_subdirectory(python)
endif()
