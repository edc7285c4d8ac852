cmake_minimum_required(VERSION 3.25)
project(hyla VERSION 0.1.0 LANGUAGES C CXX
  DESCRIPTION "Dense BLAS and Cholesky for NVIDIA GPUs")

option(HYLA_CUDA "Build the libraries for real GPUs" ON)
option(HYLA_BRIDGE "Build the drop-in BLAS and LAPACK, and hyla-run" ${PROJECT_IS_TOP_LEVEL})
option(HYLA_TESTS "Build the tests and the simulated device" ${PROJECT_IS_TOP_LEVEL})
option(HYLA_BENCH "Build hyla-bench" ${PROJECT_IS_TOP_LEVEL})
option(HYLA_EXAMPLES "Build the examples" ${PROJECT_IS_TOP_LEVEL})
set(HYLA_SANITIZE "" CACHE STRING "Sanitizers for the simulated device: address (with UBSan) or thread")

include(cmake/Toolchain.cmake)
include(cmake/Layers.cmake)

enable_testing()

add_subdirectory(src)
foreach(part IN ITEMS tests/sim lapack_bridge tests bench examples)
  if(EXISTS ${PROJECT_SOURCE_DIR}/${part}/CMakeLists.txt)
    add_subdirectory(${part})
  endif()
endforeach()
