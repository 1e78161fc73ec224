# The packages, tested as installed.
set(scripts ${CMAKE_CURRENT_LIST_DIR})
set(install_test PROCESSORS 2 ENVIRONMENT_MODIFICATION WARPSIM_BUILD=set:${PROJECT_BINARY_DIR}
  ENVIRONMENT CXX=${CMAKE_CXX_COMPILER})
add_test(NAME package_deb COMMAND Python3::Interpreter ${scripts}/test_install.py Deb)
set_tests_properties(package_deb PROPERTIES ${install_test})

set(venv ${PROJECT_BINARY_DIR}/venv)
file(GLOB nanobind_include CONFIGURE_DEPENDS ${venv}/lib/*/site-packages/nanobind/include)
if(NOT nanobind_include)
  add_missing_test(python_package "the virtual environment that ./dev test makes")
  return()
endif()

add_test(NAME python_numba COMMAND warpsim_cli exec --quiet -- ${venv}/bin/python ${scripts}/test_numba.py)

add_test(NAME debug_adapter COMMAND ${venv}/bin/python ${scripts}/test_debug_adapter.py)
set_tests_properties(debug_adapter PROPERTIES ENVIRONMENT WARPSIM=$<TARGET_FILE:warpsim_cli>)

add_test(NAME package_wheel COMMAND ${venv}/bin/python ${scripts}/test_install.py Wheel)
set_tests_properties(package_wheel PROPERTIES ${install_test} FIXTURES_SETUP wheel)
foreach(part package triton torch)
  # The interpreter does not exist until package_wheel has run.
  add_test(NAME python_${part}
    COMMAND ${CMAKE_COMMAND} -E env ${PROJECT_BINARY_DIR}/wheel-venv/bin/python ${scripts}/test_${part}.py)
  set_tests_properties(python_${part} PROPERTIES FIXTURES_REQUIRED wheel)
endforeach()
set_tests_properties(python_torch PROPERTIES ENVIRONMENT PYTHONPATH=${PROJECT_BINARY_DIR}/torch)

# Only pip builds the extension. This target is never built, but gives clang-tidy its command line.
execute_process(COMMAND ${venv}/bin/python -c "import sysconfig; print(sysconfig.get_path('include'), end='')"
  OUTPUT_VARIABLE python_include)
add_library(python_lint OBJECT EXCLUDE_FROM_ALL ${PROJECT_SOURCE_DIR}/frontend/python/native.cpp)
target_include_directories(python_lint SYSTEM PRIVATE ${nanobind_include} ${python_include})
target_link_libraries(python_lint PRIVATE warpsim)
