# hyla-bench on the simulated device, with some rows that are wrong on purpose. Its times mean nothing.
add_executable(hyla-sim-bench ${peers} broken_rows.cpp)
hyla_simulate(hyla-sim-bench ${PROJECT_SOURCE_DIR}/bench/harness/kernels.cu)
target_compile_options(hyla-sim-bench PRIVATE -O1)
target_link_libraries(hyla-sim-bench PRIVATE hyla_bench_objects hyla_bench_headers hyla_sim_static)
set_target_properties(hyla-sim-bench PROPERTIES
  OUTPUT_NAME hyla-bench RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/sim/bin)
