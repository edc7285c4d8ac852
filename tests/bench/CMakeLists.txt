# hyla-bench on the simulated device, with some rows that are wrong on purpose. Its times mean nothing.
add_executable(hyla-sim-bench ${peers} broken_rows.cpp)
hyla_simulate(hyla-sim-bench ${PROJECT_SOURCE_DIR}/bench/harness/kernels.cu)
target_compile_options(hyla-sim-bench PRIVATE -O1)
target_link_libraries(hyla-sim-bench PRIVATE hyla_bench_objects hyla_bench_headers hyla_sim_static)
set_target_properties(hyla-sim-bench PROPERTIES
  OUTPUT_NAME hyla-bench RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/sim/bin)

find_package(Python3 3.10 REQUIRED COMPONENTS Interpreter)
add_test(NAME bench COMMAND Python3::Interpreter ${CMAKE_CURRENT_SOURCE_DIR}/bench_test.py
  $<TARGET_FILE:hyla-sim-bench>)
add_test(NAME tables COMMAND Python3::Interpreter ${CMAKE_CURRENT_SOURCE_DIR}/tables_test.py
  $<TARGET_FILE:hyla-sim-bench> "${HYLA_PIP_PYTHON}")
set_tests_properties(bench tables PROPERTIES LABELS sim)

if(TARGET hyla-bench)
  add_test(NAME bench_without_gpu COMMAND hyla-bench --sizes 100)
  set_tests_properties(bench_without_gpu PROPERTIES LABELS gpu ENVIRONMENT CUDA_VISIBLE_DEVICES=-1
    PASS_REGULAR_EXPRESSION "There is no GPU.*Rows verified: 4, wrong: 0, failed: 0, skipped: 0")
endif()
