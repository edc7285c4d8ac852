# What the wheel holds beside the Python files. hyla-run and lib/hyla land in the environment's own
# bin/ and lib/, so they find each other as in any prefix. The replacement libblas.so.3 is left out:
# it needs a system OpenBLAS.

# A wheel cannot hold links, so the library goes by the name that the module asks for.
set_target_properties(hyla PROPERTIES VERSION ${PROJECT_VERSION_MAJOR})
set_target_properties(hyla_python PROPERTIES INSTALL_RPATH $ORIGIN)
install(TARGETS hyla hyla_python LIBRARY DESTINATION hyla NAMELINK_SKIP)
install(FILES python/hyla.pth DESTINATION .)

install(TARGETS hyla_run hyla_libbridge hyla_preload
  RUNTIME DESTINATION ${SKBUILD_SCRIPTS_DIR} LIBRARY DESTINATION ${SKBUILD_DATA_DIR}/lib/hyla)
