set(fuzz ${CMAKE_CURRENT_LIST_DIR})
add_library(fuzz_targets OBJECT ${fuzz}/targets.cpp ${fuzz}/ptx_targets.cpp ${fuzz}/file_targets.cpp
  ${fuzz}/rewrite_target.cpp)
target_link_libraries(fuzz_targets PUBLIC warpsim Boost::json fmt::fmt)
target_compile_options(fuzz_targets PUBLIC -O0)
if(TARGET warpsim_cuda)
  target_sources(fuzz_targets PRIVATE ${fuzz}/fatbin_target.cpp)
  target_link_libraries(fuzz_targets PUBLIC warpsim_cuda)
endif()
target_link_libraries(test_fuzz PRIVATE fuzz_targets)

# It links only in the build that `./dev fuzz` makes; any other just gives clang-tidy its command line.
add_executable(fuzzer EXCLUDE_FROM_ALL ${fuzz}/libfuzzer_main.cpp)
target_link_libraries(fuzzer PRIVATE fuzz_targets)
target_link_options(fuzzer PRIVATE -fsanitize=fuzzer)
