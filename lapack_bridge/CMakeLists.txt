# lib/hyla holds libhyla_bridge.so, which has the entries, the kernels and the CUDA runtime, and the
# two small doors that open it: libhyla_preload.so for hyla-run, and the replacement libblas.so.3.

set(bridge_library libhyla_bridge.so)
set(preload_library libhyla_preload.so)
set(scope_library libhyla_scope.so)
# Holds only a link to the preload, for hyla-run to put on the search path where it must.
set(preload_folder preload)
add_compile_definitions(HYLA_BRIDGE_LIBRARY="${bridge_library}"
  HYLA_PRELOAD_LIBRARY="${preload_library}" HYLA_PRELOAD_FOLDER="${preload_folder}"
  HYLA_SCOPE_LIBRARY="${scope_library}" HYLA_VERSION="${PROJECT_VERSION}")

hyla_objects(hyla_entry_objects complex_dot.cpp doors.cpp entries.cpp resolve.cpp target.cpp wrap.cpp)
# So that a small call's description lives in registers, and what it does not use is never built.
set_source_files_properties(entries.cpp PROPERTIES COMPILE_OPTIONS
  $<$<CXX_COMPILER_ID:GNU>:--param=sra-max-scalarization-size-Ospeed=2048>)
hyla_objects(hyla_preload_objects preload.cpp)
hyla_objects(hyla_opening_objects open_bridge.cpp)
hyla_objects(hyla_module_objects ${PROJECT_SOURCE_DIR}/src/host/module.cpp)
hyla_objects(hyla_run_objects hyla_run.cpp)
# The preload runs before a sanitizer's runtime is ready.
set_target_properties(hyla_preload_objects hyla_opening_objects hyla_module_objects PROPERTIES
  HYLA_UNSANITIZED ON DISABLE_PRECOMPILE_HEADERS ON)

set(door hyla_opening_objects hyla_module_objects ${CMAKE_DL_LIBS})

# hyla_module(TARGET FOLDER FILE LIBRARY...) makes a library that is only ever opened or preloaded.
function(hyla_module target folder file)
  add_library(${target} MODULE)
  target_link_libraries(${target} PRIVATE ${ARGN})
  set_target_properties(${target} PROPERTIES
    PREFIX "" SUFFIX "" OUTPUT_NAME ${file} LIBRARY_OUTPUT_DIRECTORY ${folder})
endfunction()

# Threads, fork handlers and the CUDA runtime outlive a dlclose, so the code must too.
function(hyla_export_only target map)
  target_link_options(${target} PRIVATE
    LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/${map},--exclude-libs,ALL,-z,nodelete)
  set_target_properties(${target} PROPERTIES LINK_DEPENDS ${CMAKE_CURRENT_SOURCE_DIR}/${map})
  # A program may bring a libstdc++ of its own, as conda's do, and must find none loaded already.
  if(NOT HYLA_SANITIZE)
    target_link_options(${target} PRIVATE -static-libstdc++ LINKER:--as-needed,--gc-sections,-z,defs)
  endif()
endfunction()

# A wheel has no replacement, and so needs no OpenBLAS to build.
if(NOT SKBUILD)
  include(Replacement.cmake)
endif()

# hyla_bridge(NAME PREFIX) builds PREFIX/lib/hyla and PREFIX/bin/hyla-run on NAME_static, as the
# targets NAME_libbridge, NAME_preload, NAME_libblas, NAME_scope and NAME_run. NAME_bridge stands
# for them all.
function(hyla_bridge name prefix)
  set(folder ${prefix}/lib/hyla)

  hyla_module(${name}_libbridge ${folder} ${bridge_library} hyla_entry_objects ${name}_static)
  hyla_export_only(${name}_libbridge bridge.map)

  hyla_module(${name}_preload ${folder} ${preload_library} hyla_preload_objects ${door})
  hyla_export_only(${name}_preload preload.map)
  add_custom_command(TARGET ${name}_preload POST_BUILD
    COMMAND ${CMAKE_COMMAND} -E make_directory ${folder}/${preload_folder}
    COMMAND ${CMAKE_COMMAND} -E create_symlink
      ../${preload_library} ${folder}/${preload_folder}/${preload_library})

  add_executable(${name}_run)
  target_link_libraries(${name}_run PRIVATE hyla_run_objects ${name}_static)
  set_target_properties(${name}_run PROPERTIES
    OUTPUT_NAME hyla-run RUNTIME_OUTPUT_DIRECTORY ${prefix}/bin)

  add_custom_target(${name}_bridge DEPENDS ${name}_libbridge ${name}_preload ${name}_run)
  if(COMMAND hyla_replacement)
    hyla_replacement(${name} ${folder})
    add_dependencies(${name}_bridge ${name}_libblas ${name}_scope)
  endif()
endfunction()

if(TARGET hyla_static)
  hyla_bridge(hyla ${PROJECT_BINARY_DIR})
endif()
if(TARGET hyla_sim_static)
  hyla_bridge(hyla_sim ${PROJECT_BINARY_DIR}/sim)
endif()
