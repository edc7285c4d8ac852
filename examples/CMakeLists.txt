# Each example uses the public API alone. Its objects are kept apart from its program, so that the
# tests can also link them with the simulated device.

# With the tests off, only solve_spd is built unasked, and this target builds the others.
if(HYLA_TESTS)
  add_custom_target(hyla-examples ALL)
else()
  add_custom_target(hyla-examples)
endif()

function(hyla_example name)
  add_library(${name}_objects OBJECT EXCLUDE_FROM_ALL ${ARGN})
  target_include_directories(${name}_objects PRIVATE ${PROJECT_SOURCE_DIR}/include)
  hyla_use_precompiled_headers(${name}_objects)
  if(TARGET hyla)
    add_executable(${name} EXCLUDE_FROM_ALL)
    target_link_libraries(${name} PRIVATE ${name}_objects hyla::hyla)
    add_dependencies(hyla-examples ${name})
  endif()
endfunction()

set(reader solve_spd/matrix_market.cpp solve_spd/symmetric_matrix.cpp solve_spd/text.cpp)
hyla_example(solve_spd solve_spd/main.cpp ${reader})
hyla_example(vibration vibration.cpp ${reader})
hyla_example(gaussian_process gaussian_process.cpp)
hyla_example(kalman kalman.cpp)
hyla_example(mri mri.cpp)

if(TARGET hyla)
  add_executable(lattice_boltzmann EXCLUDE_FROM_ALL lattice_boltzmann.cu)
  target_link_libraries(lattice_boltzmann PRIVATE hyla::hyla CUDA::cudart_static)
  hyla_spare_second_ptx(lattice_boltzmann)
  add_dependencies(hyla-examples lattice_boltzmann)
  set_target_properties(solve_spd PROPERTIES EXCLUDE_FROM_ALL OFF)
endif()

if(HYLA_TESTS)
  add_subdirectory(../tests/examples tests)
endif()
