# The Python package's tests, once for each device.

function(hyla_python_tests name package label)
  add_test(NAME ${name}
    COMMAND ${HYLA_PIP_PYTHON} -m pytest -q -p no:cacheprovider ${CMAKE_CURRENT_SOURCE_DIR})
  set_tests_properties(${name} PROPERTIES LABELS ${label} SKIP_RETURN_CODE 77
    ENVIRONMENT "PYTHONPATH=${package};PYTHONDONTWRITEBYTECODE=1")
endfunction()

hyla_python_tests(python.sim ${PROJECT_BINARY_DIR}/sim/python sim)
if(TARGET hyla_python)
  hyla_python_tests(python.gpu ${PROJECT_BINARY_DIR}/python gpu)
endif()
