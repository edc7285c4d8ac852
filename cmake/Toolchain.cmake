# Languages, warnings and where outputs go.

if(PROJECT_IS_TOP_LEVEL AND NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_CXX_VISIBILITY_PRESET hidden)
set(CMAKE_CUDA_VISIBILITY_PRESET hidden)
set(CMAKE_VISIBILITY_INLINES_HIDDEN ON)
if(PROJECT_IS_TOP_LEVEL)
  set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
endif()

# The build tree has the shape of an installed prefix, and can be moved like one.
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)
set(CMAKE_BUILD_RPATH_USE_ORIGIN ON)

find_program(HYLA_CCACHE ccache)
if(HYLA_CCACHE AND PROJECT_IS_TOP_LEVEL)
  # The release and dev presets differ in -Werror, which changes no object, so they share theirs.
  # The sloppiness lets ccache work with a precompiled header, and its depend mode spares each new
  # object a run of the preprocessor.
  set(HYLA_LAUNCHER env "CCACHE_IGNOREOPTIONS=-Werror all-warnings"
    CCACHE_SLOPPINESS=pch_defines,time_macros CCACHE_DEPEND=1 ${HYLA_CCACHE} CACHE INTERNAL "")
  foreach(language IN ITEMS C CXX CUDA)
    set(CMAKE_${language}_COMPILER_LAUNCHER ${HYLA_LAUNCHER})
  endforeach()
endif()

add_compile_options("$<$<COMPILE_LANGUAGE:C,CXX>:-Wall;-Wextra;-Wshadow>")
# A parent project that names no build type still gets a fast library.
add_compile_options($<$<CONFIG:>:-O2>)
find_package(Threads REQUIRED)

# A target whose property HYLA_UNSANITIZED is set compiles alike in every tree, so ccache shares it.
if(HYLA_SANITIZE)
  if(HYLA_CUDA OR NOT HYLA_SANITIZE MATCHES "^(address|thread)$")
    message(FATAL_ERROR "HYLA_SANITIZE is address or thread, and needs HYLA_CUDA=OFF")
  endif()
  set(sanitizers -fsanitize=${HYLA_SANITIZE})
  if(HYLA_SANITIZE STREQUAL "address")
    # Fibers make ASan's fake stacks dear, and a null pointer faults without UBSan's help.
    list(APPEND sanitizers -fsanitize=undefined -fno-sanitize=null,vptr -fno-sanitize-recover=all
      --param=asan-use-after-return=0)
  endif()
  set(sanitized "$<NOT:$<BOOL:$<TARGET_PROPERTY:HYLA_UNSANITIZED>>>")
  # Optimising instrumented code costs more than it saves, but for the simulated kernels.
  add_compile_options("$<${sanitized}:${sanitizers};-O0;-g1;-UNDEBUG>")
  add_link_options(${sanitizers})
endif()

find_program(HYLA_PIP_PYTHON python PATHS ${PROJECT_SOURCE_DIR}/.deps/venv/bin NO_DEFAULT_PATH
  DOC "A Python that has pip's numpy and scipy, for the tests")

if(HYLA_CUDA)
  if(NOT CMAKE_CUDA_COMPILER AND NOT DEFINED ENV{CUDACXX})
    find_program(CMAKE_CUDA_COMPILER nvcc HINTS ${PROJECT_SOURCE_DIR}/.deps/cuda/bin
      PATHS /usr/local/cuda/bin)
    if(NOT CMAKE_CUDA_COMPILER)
      message(FATAL_ERROR "hyla needs nvcc from CUDA 13. Set CUDACXX to it, or run "
        "${PROJECT_SOURCE_DIR}/scripts/setup, which fetches one into a local folder.")
    endif()
  endif()
  enable_language(CUDA)
  include(${CMAKE_CURRENT_LIST_DIR}/Architectures.cmake)
  hyla_choose_architectures()
  if(HYLA_HOPPER)
    add_compile_definitions($<$<COMPILE_LANGUAGE:CUDA>:HYLA_HOPPER>)
  endif()
  # Or CMake prefers another toolkit's runtime that lies in a system folder.
  if(NOT CUDAToolkit_ROOT)
    set(CUDAToolkit_ROOT ${CMAKE_CUDA_COMPILER_TOOLKIT_ROOT})
  endif()
  find_package(CUDAToolkit 13 REQUIRED)
  # CMake 3.25 does not know that nvcc has C++20.
  set(CMAKE_CUDA_STANDARD_DEFAULT "")
  add_compile_options(
    "$<$<COMPILE_LANGUAGE:CUDA>:-std=c++20;--expt-relaxed-constexpr;-Xcompiler=-Wall>")
endif()
