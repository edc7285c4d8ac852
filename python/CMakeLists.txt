# The Python package, once for each device and from the same object: python/hyla in the build tree,
# and sim/python/hyla. Its Python files are links to the sources.

if(NOT SKBUILD AND NOT Python_EXECUTABLE AND HYLA_PIP_PYTHON)
  set(Python_EXECUTABLE ${HYLA_PIP_PYTHON})
endif()
find_package(Python 3.11 REQUIRED COMPONENTS Interpreter Development.Module
  ${SKBUILD_SABI_COMPONENT})
execute_process(COMMAND ${Python_EXECUTABLE} -m nanobind --cmake_dir
  OUTPUT_VARIABLE nanobind_ROOT OUTPUT_STRIP_TRAILING_WHITESPACE)
find_package(nanobind CONFIG REQUIRED)

add_library(hyla_python_objects OBJECT core/module.cpp)
target_link_libraries(hyla_python_objects PRIVATE hyla_headers)
target_compile_options(hyla_python_objects PRIVATE -O1)

file(GLOB entries CONFIGURE_DEPENDS hyla/*)
list(FILTER entries EXCLUDE REGEX "/__pycache__$")

function(hyla_python_package target library folder)
  nanobind_add_module(${target} STABLE_ABI NB_SUPPRESS_WARNINGS
    $<TARGET_OBJECTS:hyla_python_objects>)
  get_target_property(nanobind ${target} LINK_LIBRARIES)
  target_link_libraries(hyla_python_objects PRIVATE ${nanobind})
  target_compile_options(${nanobind} PRIVATE -w)
  target_link_libraries(${target} PRIVATE ${library})
  set_target_properties(${target} PROPERTIES OUTPUT_NAME _core LIBRARY_OUTPUT_DIRECTORY ${folder})

  file(MAKE_DIRECTORY ${folder})
  foreach(entry IN LISTS entries)
    cmake_path(GET entry FILENAME name)
    file(CREATE_LINK ${entry} ${folder}/${name} SYMBOLIC)
  endforeach()
endfunction()

if(TARGET hyla)
  hyla_python_package(hyla_python hyla ${PROJECT_BINARY_DIR}/python/hyla)
endif()
if(TARGET hyla_sim)
  hyla_python_package(hyla_sim_python hyla_sim ${PROJECT_BINARY_DIR}/sim/python/hyla)
endif()
