include("${CMAKE_CURRENT_LIST_DIR}/hyla-targets.cmake")
