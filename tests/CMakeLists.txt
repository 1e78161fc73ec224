find_package(Catch2 REQUIRED)

add_library(test_main STATIC support/main.cpp)
target_link_libraries(test_main PUBLIC Catch2::Catch2 warpsim Boost::json fmt::fmt)
if(Catch2_VERSION VERSION_GREATER_EQUAL 3)
  target_compile_definitions(test_main PUBLIC WARPSIM_CATCH3)
endif()
target_compile_definitions(test_main PUBLIC CATCH_CONFIG_FAST_COMPILE)
# The code under test is optimised; the tests themselves only need to compile quickly.
target_compile_options(test_main PUBLIC -O0)

# One program for each folder of *_test.cpp files: tests/sim/core becomes test_sim_core.
file(GLOB_RECURSE test_sources CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} *_test.cpp)
add_custom_target(unit_tests)
foreach(source IN LISTS test_sources)
  get_filename_component(folder ${source} DIRECTORY)
  string(REPLACE / _ program test_${folder})
  if(NOT TARGET ${program})
    add_executable(${program})
    target_link_libraries(${program} PRIVATE test_main)
    add_dependencies(unit_tests ${program})
    add_test(NAME ${program} COMMAND ${program} WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
    set_tests_properties(${program} PROPERTIES LABELS unit)
  endif()
  target_sources(${program} PRIVATE ${source})
endforeach()
# It throws many exceptions, and after each ASan would sweep the frames that it keeps for this check.
set_tests_properties(test_isa_ops PROPERTIES ENVIRONMENT ASAN_OPTIONS=detect_stack_use_after_return=0)

if(TARGET cuda_driver)
  add_dependencies(unit_tests cuda_driver)  # one of them loads it
endif()

# Stands in for tests that cannot be built here, and fails, so that they never vanish unseen.
function(add_missing_test name need)
  add_test(NAME ${name} COMMAND sh -c "echo 'These tests need ${need}.'; exit 1")
endfunction()

# Tests of any other kind are registered by a tests.cmake in their folder.
find_package(Python3 3.9 REQUIRED COMPONENTS Interpreter)
file(GLOB test_lists CONFIGURE_DEPENDS */tests.cmake */*/tests.cmake)
foreach(test_list IN LISTS test_lists)
  include(${test_list})
endforeach()

# unittest counts a skipped case as passed. Only cli_real_gpu may be skipped, and only as a whole.
get_directory_property(tests TESTS)
set_property(TEST ${tests} APPEND PROPERTY FAIL_REGULAR_EXPRESSION "OK \\(skipped=")
set_tests_properties(cli_real_gpu PROPERTIES SKIP_RETURN_CODE 77)
