# hyla-bench: the harness, and a file for each group of rows. It loads its peers at run time.

find_package(benchmark REQUIRED)

file(GLOB sources CONFIGURE_DEPENDS *.cpp harness/*.cpp)
file(GLOB kernels CONFIGURE_DEPENDS *.cu harness/*.cu)
# Tables come in link order, and these lead.
set(leaders level3.cpp cholesky.cpp lu.cpp)
list(TRANSFORM leaders PREPEND ${CMAKE_CURRENT_SOURCE_DIR}/)
list(PREPEND sources ${leaders})
list(REMOVE_DUPLICATES sources)
# Only this file differs between a real and a simulated device.
set(peers ${CMAKE_CURRENT_SOURCE_DIR}/harness/peers.cpp)
list(REMOVE_ITEM sources ${peers})

add_library(hyla_bench_headers INTERFACE)
target_include_directories(hyla_bench_headers INTERFACE .)
target_link_libraries(hyla_bench_headers INTERFACE hyla_headers benchmark::benchmark)

add_library(hyla_bench_objects OBJECT ${sources})
target_link_libraries(hyla_bench_objects PRIVATE hyla_bench_headers)
hyla_use_precompiled_headers(hyla_bench_objects)
target_compile_definitions(hyla_bench_objects PRIVATE HYLA_VERSION="${PROJECT_VERSION}")
# Nothing here is worth a slow build but the loops that make and verify host data.
target_compile_options(hyla_bench_objects PRIVATE -O1)
set_source_files_properties(harness/operands.cpp harness/probe.cpp PROPERTIES COMPILE_OPTIONS -O3)

if(TARGET hyla_static)
  add_executable(hyla-bench ${peers} ${kernels})
  target_link_libraries(hyla-bench PRIVATE hyla_bench_objects hyla_bench_headers hyla_static)
  hyla_spare_second_ptx(hyla-bench)
  # So that it finds the peers of a toolkit which the loader does not know. A run path that CMake
  # had to rewrite would be padded with an empty item, which means the current folder.
  if(TARGET CUDA::cublas)
    set_target_properties(hyla-bench PROPERTIES
      INSTALL_RPATH ${CUDAToolkit_LIBRARY_DIR} BUILD_WITH_INSTALL_RPATH ON)
  endif()
endif()

if(HYLA_TESTS)
  add_subdirectory(${PROJECT_SOURCE_DIR}/tests/bench tests)
endif()
