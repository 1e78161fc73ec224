# Our NCCL. Its header does not come with the toolkit, so types.h declares what the calls take.
file(GLOB nccl_sources CONFIGURE_DEPENDS nccl/*.cpp)
add_exporting_library(nccl libnccl.so.2 runtime_13 "{ global: nccl*; local: *; };" ${nccl_sources})
target_link_libraries(nccl PRIVATE warpsim_cuda)
set_source_files_properties(nccl/reduction.cpp PROPERTIES COMPILE_OPTIONS -O3)
add_custom_command(TARGET nccl POST_BUILD WORKING_DIRECTORY ${CMAKE_LIBRARY_OUTPUT_DIRECTORY}/warpsim
  COMMAND ${CMAKE_COMMAND} -E create_symlink libnccl.so.2 libnccl.so)
