function(hyla_objects target)
  add_library(${target} OBJECT EXCLUDE_FROM_ALL ${ARGN})
  target_link_libraries(${target} PRIVATE hyla_headers)
  hyla_use_precompiled_headers(${target})
endfunction()

function(hyla_refuse_includes file pattern allowed complaint)
  file(STRINGS ${file} includes REGEX "^#include \"${pattern}")
  list(FILTER includes EXCLUDE REGEX "\"${pattern}(${allowed})/")
  if(includes)
    message(FATAL_ERROR "${file} ${complaint}: ${includes}")
  endif()
endfunction()

# Each file of a layer with floors must lie in a room, and may include only that room and the floors
# below it. A floor is one room, or several with "|" between them.
function(hyla_check_room file layer floors)
  set(below "")
  foreach(floor IN LISTS floors)
    if(file MATCHES "/src/${layer}/(${floor})/")
      hyla_refuse_includes(${file} ${layer}/ ${below}${CMAKE_MATCH_1} "reaches outside its room")
      return()
    endif()
    string(APPEND below "${floor}|")
  endforeach()
  message(FATAL_ERROR "${file} lies in none of the rooms that src/CMakeLists.txt gives its layer")
endfunction()

# hyla_layer(NAME [DEVICE] [USES layer...] [FLOORS floor...]) makes the target hyla_NAME from
# everything under src/NAME, and refuses a source that includes a layer it does not use. FLOORS
# lists its rooms from the ground up. A DEVICE layer needs CUDA's headers. Files named *_sm90.cu are
# compiled for Hopper alone, as hyla_NAME_sm90.
function(hyla_layer name)
  cmake_parse_arguments(PARSE_ARGV 1 layer DEVICE "" "USES;FLOORS")
  set(folder ${PROJECT_SOURCE_DIR}/src/${name})
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${folder}/*.cpp ${folder}/*.cu)
  file(GLOB_RECURSE headers CONFIGURE_DEPENDS ${folder}/*.hpp ${folder}/*.cuh)

  set(allowed ${name} core ${layer_USES})
  list(JOIN allowed "|" allowed)
  foreach(file IN LISTS sources headers)
    hyla_refuse_includes(${file} "" ${allowed} "reaches outside its layer")
    if(layer_FLOORS)
      hyla_check_room(${file} ${name} "${layer_FLOORS}")
    endif()
  endforeach()

  set(hopper_sources ${sources})
  list(FILTER hopper_sources INCLUDE REGEX "_sm90\\.cu$")
  list(FILTER sources EXCLUDE REGEX "_sm90\\.cu$")
  set(HYLA_${name}_SOURCES ${sources} CACHE INTERNAL "")
  if(sources AND (HYLA_CUDA OR NOT layer_DEVICE))
    hyla_objects(hyla_${name} ${sources})
    if(layer_DEVICE)
      hyla_spare_second_ptx(hyla_${name})
    endif()
  endif()
  if(hopper_sources AND HYLA_HOPPER)
    hyla_objects(hyla_${name}_sm90 ${hopper_sources})
    set_target_properties(hyla_${name}_sm90 PROPERTIES CUDA_ARCHITECTURES 90a-real)
  endif()
endfunction()

# hyla_assemble(NAME OBJECTS target... [LINK library...]) joins a device's runtime and kernels with
# the layers above them into the static library NAME, for programs that need hyla's insides.
function(hyla_assemble name)
  cmake_parse_arguments(PARSE_ARGV 1 device "" "" "OBJECTS;LINK")
  add_library(${name} STATIC)
  foreach(objects IN LISTS device_OBJECTS
      ITEMS hyla_calls hyla_host hyla_blas hyla_lapack hyla_offload hyla_api)
    if(TARGET ${objects})
      target_sources(${name} PRIVATE $<TARGET_OBJECTS:${objects}>)
    endif()
  endforeach()
  set_target_properties(${name} PROPERTIES LINKER_LANGUAGE CXX)
  target_link_libraries(${name} PUBLIC hyla_headers Threads::Threads ${CMAKE_DL_LIBS} ${device_LINK})
endfunction()

# hyla_share(NAME STATIC FOLDER) makes FOLDER/libhyla.so, the public face of an assembled library.
function(hyla_share name static folder)
  set(exports ${PROJECT_SOURCE_DIR}/cmake/hyla.map)
  get_target_property(objects ${static} SOURCES)
  get_target_property(libraries ${static} LINK_LIBRARIES)
  add_library(${name} SHARED ${objects})
  target_link_libraries(${name} PRIVATE ${libraries})
  target_include_directories(${name} INTERFACE $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>)
  target_compile_features(${name} INTERFACE cxx_std_20)
  # Its threads and CUDA's exit handlers would outlive a dlclose.
  target_link_options(${name} PRIVATE LINKER:--version-script=${exports},-z,defs,-z,nodelete)
  set_target_properties(${name} PROPERTIES
    OUTPUT_NAME hyla VERSION ${PROJECT_VERSION} SOVERSION ${PROJECT_VERSION_MAJOR}
    LIBRARY_OUTPUT_DIRECTORY ${folder} LINKER_LANGUAGE CXX LINK_DEPENDS ${exports})
endfunction()
