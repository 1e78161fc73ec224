# The packages, tested as installed. `./dev test` makes the virtual environment, from requirements.txt.
set(venv_python ${PROJECT_BINARY_DIR}/venv/bin/python)
set(scripts ${CMAKE_CURRENT_LIST_DIR})
set(user_python ${PROJECT_BINARY_DIR}/wheel-venv/bin/python)

add_test(NAME package_deb COMMAND Python3::Interpreter ${scripts}/test_install.py Deb)
add_test(NAME package_wheel COMMAND ${venv_python} ${scripts}/test_install.py Wheel)
set_tests_properties(package_deb package_wheel PROPERTIES SKIP_RETURN_CODE 77 PROCESSORS 2
  ENVIRONMENT "WARPSIM_BUILD=${PROJECT_BINARY_DIR};CXX=${CMAKE_CXX_COMPILER}")
set_tests_properties(package_wheel PROPERTIES FIXTURES_SETUP wheel)
foreach(part package triton)
  # The interpreter does not exist until package_wheel has run.
  add_test(NAME python_${part} COMMAND ${CMAKE_COMMAND} -E env ${user_python} ${scripts}/test_${part}.py)
  set_tests_properties(python_${part} PROPERTIES FIXTURES_REQUIRED wheel)
endforeach()

# Only pip builds the extension. This target is never built, but gives clang-tidy its command line.
file(GLOB nanobind_include CONFIGURE_DEPENDS ${PROJECT_BINARY_DIR}/venv/lib/*/site-packages/nanobind/include)
if(nanobind_include)
  execute_process(COMMAND ${venv_python} -c "import sysconfig; print(sysconfig.get_path('include'), end='')"
    OUTPUT_VARIABLE python_include)
  add_library(python_lint OBJECT EXCLUDE_FROM_ALL ${PROJECT_SOURCE_DIR}/frontend/python/native.cpp)
  target_include_directories(python_lint SYSTEM PRIVATE ${nanobind_include} ${python_include})
  target_link_libraries(python_lint PRIVATE warpsim)
endif()
