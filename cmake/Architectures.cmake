# Which GPUs the kernels are compiled for.

set(HYLA_CUDA_ARCHITECTURES "" CACHE STRING
  "GPU code to build, as in CMAKE_CUDA_ARCHITECTURES; empty chooses for this machine")

# A tree that hyla 0.1.0 configured holds that release's default, which nobody chose.
get_property(description CACHE HYLA_CUDA_ARCHITECTURES PROPERTY HELPSTRING)
if(description STREQUAL "GPU code in the fat binary"
    AND HYLA_CUDA_ARCHITECTURES STREQUAL "75-real;80;90a-real")
  unset(HYLA_CUDA_ARCHITECTURES CACHE)
  include(${CMAKE_CURRENT_LIST_FILE})
  return()
endif()

# Sets RESULT to native code for each GPU here, or to nothing if nvcc has none for one of them.
function(hyla_native_architectures result)
  execute_process(COMMAND nvidia-smi --query-gpu=compute_cap --format=csv,noheader
    OUTPUT_VARIABLE listing RESULT_VARIABLE status ERROR_QUIET TIMEOUT 30)
  execute_process(COMMAND ${CMAKE_CUDA_COMPILER} --list-gpu-code OUTPUT_VARIABLE known)
  set(${result} "" PARENT_SCOPE)
  if(NOT status EQUAL 0)
    return()
  endif()
  string(REGEX MATCHALL "[0-9]+\\.[0-9]" capabilities "${listing}")
  set(native "")
  foreach(capability IN LISTS capabilities)
    string(REPLACE "." "" arch ${capability})
    if(known MATCHES "sm_${arch}\n")
      list(APPEND native ${arch}-real)
    elseif(arch GREATER 75) # hyla never uses an older GPU
      return()
    endif()
  endforeach()
  list(REMOVE_DUPLICATES native)
  list(TRANSFORM native REPLACE "^90-" "90a-")
  set(${result} "${native}" PARENT_SCOPE)
endfunction()

# hyla_choose_architectures() sets CMAKE_CUDA_ARCHITECTURES, and HYLA_HOPPER to whether that code
# can run on Hopper, which then needs the kernels that are written for it alone.
function(hyla_choose_architectures)
  set(chosen "${HYLA_CUDA_ARCHITECTURES}")
  set(reason "as HYLA_CUDA_ARCHITECTURES asks")
  if(NOT chosen)
    hyla_native_architectures(chosen)
    set(reason "for the GPUs of this machine, and no others")
  endif()
  if(NOT chosen)
    # The host picks tensor-core kernels from Ampere on, and Turing's PTX has traps in their place.
    set(chosen 75-virtual 80-virtual)
    set(reason "this machine has no GPU that nvcc knows; any GPU compiles this PTX at first use")
  endif()

  set(for_hopper ${chosen})
  list(FILTER for_hopper EXCLUDE REGEX "^([78][0-9]-real$|1[0-9][0-9])")
  if(for_hopper)
    set(HYLA_HOPPER ON PARENT_SCOPE)
  else()
    set(HYLA_HOPPER OFF PARENT_SCOPE)
  endif()
  set(CMAKE_CUDA_ARCHITECTURES ${chosen} PARENT_SCOPE)
  list(JOIN chosen ", " listed)
  message(NOTICE "hyla: GPU code is ${listed} (${reason})")
endfunction()

# Sets RESULT to SOURCE and the headers that it reaches, if they compile alike for Turing and for
# Ampere, and otherwise to nothing.
function(hyla_files_alike_on_ampere result source)
  set(${result} "" PARENT_SCOPE)
  set(pending ${source})
  set(seen "")
  while(pending)
    list(POP_FRONT pending file)
    list(APPEND seen ${file})
    # The toolkit's libraries ask for the architecture too.
    file(STRINGS ${file} questions REGEX "__CUDA_ARCH|^#include <(cub/|cuda/|cuda_[bf]|coop|mma)")
    list(FILTER questions EXCLUDE REGEX "^#if __CUDA_ARCH__ >= 900$")
    if(questions)
      return()
    endif()
    cmake_path(GET file PARENT_PATH folder)
    file(STRINGS ${file} includes REGEX "^#include \"")
    list(TRANSFORM includes REPLACE "^#include \"([^\"]*).*" "\\1")
    foreach(name IN LISTS includes)
      unset(header)
      find_file(header ${name} NO_CACHE NO_DEFAULT_PATH NO_CMAKE_FIND_ROOT_PATH
        PATHS ${folder} ${CMAKE_CURRENT_SOURCE_DIR} ${PROJECT_SOURCE_DIR}/src)
      if(NOT header)
        return()
      endif()
      list(APPEND pending ${header})
    endforeach()
    list(REMOVE_ITEM pending ${seen})
  endwhile()
  set(${result} ${seen} PARENT_SCOPE)
endfunction()

# In a build of PTX for Turing and Ampere, hyla_spare_second_ptx(TARGET) leaves out Ampere's where
# it would repeat Turing's. An edit to what such a source includes makes CMake look again.
function(hyla_spare_second_ptx target)
  if(NOT CMAKE_CUDA_ARCHITECTURES STREQUAL "75-virtual;80-virtual")
    return()
  endif()
  set_target_properties(${target} PROPERTIES CUDA_ARCHITECTURES 75-virtual)
  get_target_property(sources ${target} SOURCES)
  list(FILTER sources INCLUDE REGEX "\\.cu$")
  foreach(source IN LISTS sources)
    cmake_path(ABSOLUTE_PATH source)
    hyla_files_alike_on_ampere(files ${source})
    if(files)
      set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${files})
    else()
      set_property(SOURCE ${source} APPEND PROPERTY COMPILE_OPTIONS
        --generate-code=arch=compute_80,code=compute_80)
    endif()
  endforeach()
endfunction()
