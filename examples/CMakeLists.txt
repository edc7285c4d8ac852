# Each example uses the public API alone. Its objects are kept apart from its program, so that the
# tests can also link them with the simulated device.

function(hyla_example name)
  add_library(${name}_objects OBJECT ${ARGN})
  target_include_directories(${name}_objects PRIVATE ${PROJECT_SOURCE_DIR}/include)
  if(TARGET hyla)
    add_executable(${name})
    target_link_libraries(${name} PRIVATE ${name}_objects hyla::hyla)
  endif()
endfunction()

hyla_example(solve_spd
  solve_spd/main.cpp solve_spd/matrix_market.cpp solve_spd/symmetric_matrix.cpp solve_spd/text.cpp)
hyla_example(gaussian_process gaussian_process.cpp)
hyla_example(kalman kalman.cpp)
hyla_example(mri mri.cpp)

if(TARGET hyla)
  add_executable(lattice_boltzmann lattice_boltzmann.cu)
  target_link_libraries(lattice_boltzmann PRIVATE hyla::hyla CUDA::cudart_static)
endif()

if(HYLA_TESTS)
  add_subdirectory(../tests/examples tests)
endif()
