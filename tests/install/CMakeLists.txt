find_package(Python3 3.10 REQUIRED COMPONENTS Interpreter)

function(hyla_install_test case label)
  add_test(NAME install.${case} ${ARGN}
    COMMAND Python3::Interpreter ${CMAKE_CURRENT_SOURCE_DIR}/install_test.py ${case})
  set_tests_properties(install.${case} PROPERTIES LABELS ${label}
    SKIP_REGULAR_EXPRESSION "OK \\(skipped" ENVIRONMENT HYLA_TEST_BUILD=${PROJECT_BINARY_DIR})
endfunction()

foreach(case IN ITEMS Tarball Deb LocalBuild FetchContent Wheel)
  hyla_install_test(${case} install)
endforeach()
# Side by side, each would compile what the other is about to put into ccache.
set_tests_properties(install.FetchContent install.Wheel PROPERTIES RESOURCE_LOCK ccache)

hyla_install_test(PipFromGit heavy CONFIGURATIONS heavy)
set_tests_properties(install.PipFromGit PROPERTIES TIMEOUT 3600)

add_test(NAME install.architectures
  COMMAND Python3::Interpreter ${CMAKE_CURRENT_SOURCE_DIR}/architectures_test.py ${CMAKE_COMMAND})
set_tests_properties(install.architectures PROPERTIES LABELS install)

# Not built: it puts the consumer's sources in compile_commands.json, for editors and clang-tidy.
add_library(hyla_consumer_objects OBJECT EXCLUDE_FROM_ALL consumer/factor.c consumer/solve.cpp)
target_link_libraries(hyla_consumer_objects PRIVATE hyla::hyla)
