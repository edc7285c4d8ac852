# The examples check their own answers: at a small size on the simulated device, and at their usual
# size on a real GPU.
set(examples ${PROJECT_SOURCE_DIR}/examples)

foreach(name IN ITEMS solve_spd vibration gaussian_process kalman mri)
  add_executable(sim_${name})
  target_link_libraries(sim_${name} PRIVATE ${name}_objects hyla_sim)
endforeach()
# This one calls CUDA itself, so it has to share one simulated device with the library.
add_executable(sim_lattice_boltzmann)
hyla_simulate(sim_lattice_boltzmann ${examples}/lattice_boltzmann.cu)
target_link_libraries(sim_lattice_boltzmann PRIVATE hyla_sim_static)

function(hyla_test_example name)
  set_target_properties(sim_${name} PROPERTIES
    OUTPUT_NAME ${name} RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/sim/bin)
  add_test(NAME example.${name} COMMAND sim_${name} ${ARGN})
  set_tests_properties(example.${name} PROPERTIES LABELS "sim;asan" ENVIRONMENT HYLA_OFFLOAD=always)
endfunction()

hyla_test_example(solve_spd --demo 12)
hyla_test_example(vibration --demo 7)
hyla_test_example(gaussian_process 150)
hyla_test_example(kalman 200)
hyla_test_example(mri 12)
hyla_test_example(lattice_boltzmann 4)

foreach(name IN ITEMS solve_spd vibration)
  add_test(NAME example.${name}.files
    COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/${name}.sh $<TARGET_FILE:sim_${name}>)
  set_tests_properties(example.${name}.files PROPERTIES LABELS "sim;asan")
endforeach()

if(TARGET hyla)
  foreach(name IN ITEMS kalman lattice_boltzmann)
    add_test(NAME example.${name}.gpu COMMAND ${name})
    set_tests_properties(example.${name}.gpu PROPERTIES LABELS gpu SKIP_RETURN_CODE 77)
  endforeach()
endif()

# No sanitizer can start inside Python, so this one runs in the plain tree alone.
if(HYLA_PIP_PYTHON AND NOT HYLA_SANITIZE)
  add_test(NAME example.gaussian_process.py
    COMMAND hyla_sim_run ${HYLA_PIP_PYTHON} ${examples}/gaussian_process.py 150)
  set_tests_properties(example.gaussian_process.py PROPERTIES LABELS sim
    ENVIRONMENT "HYLA_OFFLOAD=always;HYLA_LOG=summary"
    PASS_REGULAR_EXPRESSION "hyla: dpotrf calls=1 gpu=1" FAIL_REGULAR_EXPRESSION "WRONG|Traceback")
endif()
