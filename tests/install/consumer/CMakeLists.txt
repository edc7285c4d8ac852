# A user's project, which knows nothing of CUDA.
cmake_minimum_required(VERSION 3.25)
project(consumer LANGUAGES CXX)

if(HYLA_URL)
  include(FetchContent)
  FetchContent_Declare(hyla GIT_REPOSITORY ${HYLA_URL} GIT_TAG ${HYLA_COMMIT})
  FetchContent_MakeAvailable(hyla)
else()
  find_package(hyla 0.1 REQUIRED)
endif()

add_executable(solve solve.cpp)
target_link_libraries(solve PRIVATE hyla::hyla)
