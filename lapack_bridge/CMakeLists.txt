enable_language(ASM)
include(Stubs.cmake)

find_library(HYLA_OPENBLAS openblas REQUIRED)
hyla_write_stubs(${HYLA_OPENBLAS} ${CMAKE_CURRENT_BINARY_DIR}/stubs.inc)

set(scope_library libhyla_scope.so)
# hyla-run preloads by this name where it cannot by path; no other library is called so.
set(preload_link libhyla_preload.so)

add_library(hyla_bridge_objects OBJECT EXCLUDE_FROM_ALL
  entries.cpp modules.cpp reference_extras.cpp resolve.cpp stubs.S)
target_include_directories(hyla_bridge_objects PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
target_compile_definitions(hyla_bridge_objects PRIVATE HYLA_SCOPE_LIBRARY="${scope_library}")
target_link_libraries(hyla_bridge_objects PRIVATE hyla_headers)

add_library(hyla_run_objects OBJECT EXCLUDE_FROM_ALL hyla_run.cpp)
target_compile_definitions(hyla_run_objects PRIVATE
  HYLA_VERSION="${PROJECT_VERSION}" HYLA_PRELOAD_LINK="${preload_link}")
target_link_libraries(hyla_run_objects PRIVATE hyla_headers)

# hyla_bridge(NAME PREFIX) builds PREFIX/lib/hyla and PREFIX/bin/hyla-run on NAME_static, as the
# targets NAME_libblas, NAME_scope and NAME_run. NAME_bridge stands for all three.
function(hyla_bridge name prefix)
  set(folder ${prefix}/lib/hyla)
  set(exports ${CMAKE_CURRENT_SOURCE_DIR}/exports.map)

  add_library(${name}_libblas SHARED)
  target_link_libraries(${name}_libblas PRIVATE hyla_bridge_objects ${name}_static)
  # Threads, fork handlers and the CUDA runtime outlive a dlclose, so the code must too.
  target_link_options(${name}_libblas PRIVATE
    LINKER:--version-script=${exports} LINKER:--exclude-libs,ALL LINKER:-z,nodelete)
  set_target_properties(${name}_libblas PROPERTIES
    OUTPUT_NAME blas SOVERSION 3 LIBRARY_OUTPUT_DIRECTORY ${folder} LINK_DEPENDS ${exports})
  foreach(link IN ITEMS liblapack.so liblapack.so.3 libcblas.so libcblas.so.3 ${preload_link})
    add_custom_command(TARGET ${name}_libblas POST_BUILD
      COMMAND ${CMAKE_COMMAND} -E create_symlink libblas.so.3 ${folder}/${link})
  endforeach()

  add_library(${name}_scope MODULE scope.c)
  target_link_libraries(${name}_scope PRIVATE ${name}_libblas ${HYLA_OPENBLAS})
  target_link_options(${name}_scope PRIVATE LINKER:--no-as-needed)
  set_target_properties(${name}_scope PROPERTIES
    PREFIX "" SUFFIX "" OUTPUT_NAME ${scope_library} LIBRARY_OUTPUT_DIRECTORY ${folder})

  add_executable(${name}_run)
  target_link_libraries(${name}_run PRIVATE hyla_run_objects ${name}_static)
  set_target_properties(${name}_run PROPERTIES
    OUTPUT_NAME hyla-run RUNTIME_OUTPUT_DIRECTORY ${prefix}/bin)

  add_custom_target(${name}_bridge DEPENDS ${name}_libblas ${name}_scope ${name}_run)
endfunction()

if(TARGET hyla_static)
  hyla_bridge(hyla ${PROJECT_BINARY_DIR})
endif()
if(TARGET hyla_sim_static)
  hyla_bridge(hyla_sim ${PROJECT_BINARY_DIR}/sim)
endif()
