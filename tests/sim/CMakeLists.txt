# The simulated device: hyla's real runtime and kernels, compiled as host C++ against a stand-in for
# the CUDA runtime. It is test equipment, never installed and never timed.

set(Boost_USE_STATIC_LIBS ON)
find_package(Boost 1.74 CONFIG REQUIRED COMPONENTS context)

include(CheckCXXSourceRuns)
check_cxx_source_runs(
  "int main() { return !(__builtin_cpu_supports(\"fma\") && __builtin_cpu_supports(\"avx2\")); }"
  HYLA_HOST_HAS_FMA)

# hyla_simulate(TARGET SOURCE...) adds CUDA sources to TARGET, as host C++.
function(hyla_simulate target)
  set(options -include cuda_runtime.h -fno-strict-aliasing -ffp-contract=fast -Wno-unknown-pragmas
    -fno-math-errno)
  # g++ 12's vectorizer drops a rounding from double to float and back.
  list(APPEND options -fno-tree-vectorize)
  if(HYLA_HOST_HAS_FMA)
    list(APPEND options -mfma)
  endif()
  if(HYLA_SANITIZE STREQUAL "thread")
    # TSan is not told about fibers: to it, a grid is one opaque step of the thread that waits.
    set_target_properties(${target} PROPERTIES HYLA_UNSANITIZED ON)
  endif()
  target_sources(${target} PRIVATE ${ARGN})
  set_source_files_properties(${ARGN} PROPERTIES LANGUAGE CXX COMPILE_OPTIONS "${options}")
endfunction()

# Its folder comes before src/ on the include path, so the twins in ptx/ replace the assembly.
add_library(hyla_sim_headers INTERFACE)
target_include_directories(hyla_sim_headers INTERFACE include)
target_compile_definitions(hyla_sim_headers INTERFACE HYLA_SIMULATED_DEVICE)

# Every simulated instruction passes through the cores, so they are optimised in any build.
add_library(hyla_sim_cores OBJECT cores/block.cpp cores/fiber.cpp cores/grid.cpp cores/warp.cpp)
target_compile_options(hyla_sim_cores PRIVATE -O3 -fno-trapping-math -fopenmp-simd
  "$<$<BOOL:${HYLA_HOST_HAS_FMA}>:-mfma;-mavx2>")
set_target_properties(hyla_sim_cores PROPERTIES HYLA_UNSANITIZED ON)
target_link_libraries(hyla_sim_cores PRIVATE hyla_sim_headers Boost::context)

add_library(hyla_sim_driver OBJECT
  driver/contexts.cpp driver/devices.cpp driver/graphs.cpp driver/machine.cpp driver/memory.cpp
  driver/streams.cpp driver/work.cpp)
target_compile_options(hyla_sim_driver PRIVATE -O1)
target_link_libraries(hyla_sim_driver PRIVATE hyla_sim_headers)
foreach(part IN ITEMS hyla_sim_cores hyla_sim_driver)
  target_include_directories(${part} PRIVATE .)
endforeach()

set(runtime_kernels ${HYLA_runtime_SOURCES})
list(FILTER runtime_kernels INCLUDE REGEX "\\.cu$")
list(REMOVE_ITEM HYLA_runtime_SOURCES ${runtime_kernels})
add_library(hyla_sim_runtime OBJECT ${HYLA_runtime_SOURCES})
target_link_libraries(hyla_sim_runtime PRIVATE hyla_sim_headers hyla_headers)
hyla_use_precompiled_headers(hyla_sim_runtime)

add_library(hyla_sim_kernels OBJECT)
hyla_simulate(hyla_sim_kernels ${HYLA_kernels_SOURCES} ${runtime_kernels})
target_compile_options(hyla_sim_kernels PRIVATE $<IF:$<STREQUAL:${HYLA_SANITIZE},address>,-O1,-O2>)
target_link_libraries(hyla_sim_kernels PRIVATE hyla_sim_headers hyla_headers)

file(GLOB test_kernels CONFIGURE_DEPENDS ../kernels/*.cu)
add_library(hyla_sim_test_kernels OBJECT)
hyla_simulate(hyla_sim_test_kernels ${test_kernels})
target_link_libraries(hyla_sim_test_kernels PRIVATE hyla_sim_headers hyla_headers)

hyla_assemble(hyla_sim_static
  OBJECTS hyla_sim_cores hyla_sim_driver hyla_sim_runtime hyla_sim_kernels
  LINK hyla_sim_headers Boost::context)
hyla_share(hyla_sim hyla_sim_static ${PROJECT_BINARY_DIR}/sim/lib)

find_package(GTest REQUIRED)
add_executable(hyla-simulator-tests)
hyla_simulate(hyla-simulator-tests blocks_test.cpp simulator_test.cpp)
target_compile_options(hyla-simulator-tests PRIVATE -O0)
target_link_libraries(hyla-simulator-tests PRIVATE
  hyla_sim_headers hyla_sim_cores hyla_sim_driver Boost::context Threads::Threads GTest::gtest_main)
set_target_properties(hyla-simulator-tests PROPERTIES
  RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/sim/bin)
# A death test must start afresh, since a forked child may not call CUDA.
add_test(NAME simulator COMMAND hyla-simulator-tests --gtest_death_test_style=threadsafe)
set_tests_properties(simulator PROPERTIES LABELS sim)
