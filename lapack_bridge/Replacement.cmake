# The replacement libblas.so.3, which defines every name that the system's OpenBLAS does.

enable_language(ASM)
include(Stubs.cmake)

find_library(HYLA_OPENBLAS openblas REQUIRED)
hyla_write_stubs(${HYLA_OPENBLAS} ${CMAKE_CURRENT_BINARY_DIR}/stubs.inc)

set(wheel_stubs ${CMAKE_CURRENT_BINARY_DIR}/wheel_stubs.inc)
add_executable(hyla_write_wheel_stubs write_wheel_stubs.cpp)
target_link_libraries(hyla_write_wheel_stubs PRIVATE hyla_headers)
set_target_properties(hyla_write_wheel_stubs PROPERTIES
  RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
add_custom_command(OUTPUT ${wheel_stubs}
  COMMAND hyla_write_wheel_stubs ${wheel_stubs} DEPENDS hyla_write_wheel_stubs)
set_source_files_properties(stubs.S PROPERTIES OBJECT_DEPENDS ${wheel_stubs})

hyla_objects(hyla_replacement_objects reference_extras.cpp replacement.cpp stubs.S)
target_include_directories(hyla_replacement_objects PRIVATE ${CMAKE_CURRENT_BINARY_DIR})

# The replacement and the bridge together, for a program that needs their insides.
add_library(hyla_bridge_objects INTERFACE)
foreach(part IN ITEMS entry replacement opening)
  target_link_libraries(hyla_bridge_objects INTERFACE $<TARGET_OBJECTS:hyla_${part}_objects>)
  add_dependencies(hyla_bridge_objects hyla_${part}_objects)
endforeach()

# hyla_replacement(NAME FOLDER) builds the targets NAME_libblas and NAME_scope into FOLDER.
function(hyla_replacement name folder)
  add_library(${name}_libblas SHARED)
  target_link_libraries(${name}_libblas PRIVATE hyla_replacement_objects ${door})
  hyla_export_only(${name}_libblas exports.map)
  add_dependencies(${name}_libblas ${name}_libbridge)
  set_target_properties(${name}_libblas PROPERTIES
    OUTPUT_NAME blas SOVERSION 3 LIBRARY_OUTPUT_DIRECTORY ${folder})
  foreach(link IN ITEMS liblapack.so liblapack.so.3 libcblas.so libcblas.so.3)
    add_custom_command(TARGET ${name}_libblas POST_BUILD
      COMMAND ${CMAKE_COMMAND} -E create_symlink libblas.so.3 ${folder}/${link})
  endforeach()

  hyla_module(${name}_scope ${folder} ${scope_library} ${name}_libblas ${HYLA_OPENBLAS})
  target_sources(${name}_scope PRIVATE scope.c)
  target_link_options(${name}_scope PRIVATE LINKER:--no-as-needed)
  # CMake pads a run path that it will rewrite with empty items, which mean the current folder.
  set_target_properties(${name}_scope PROPERTIES INSTALL_RPATH $ORIGIN BUILD_WITH_INSTALL_RPATH ON)
endfunction()
