# The drop-in libraries, in lib/warpsim/, where only `warpsim exec` looks. They share one context, in libwarpsim_cuda.
option(WARPSIM_REQUIRE_CUDA "Fail if the drop-in CUDA libraries cannot be built" OFF)

find_program(NVCC nvcc HINTS ENV CUDA_PATH ENV CUDA_HOME PATHS /usr/local/cuda PATH_SUFFIXES bin)
get_filename_component(nvcc_folder "${NVCC}" DIRECTORY)
find_path(cuda_include cuda_runtime_api.h HINTS ${nvcc_folder}/../include ENV CUDA_PATH ENV CUDA_HOME
  PATHS /usr/local/cuda PATH_SUFFIXES include)
find_library(ZSTD zstd)
find_library(LZ4 lz4)
if(cuda_include)
  file(STRINGS ${cuda_include}/cuda_runtime_api.h cuda_version REGEX "^#define CUDART_VERSION")
  string(REGEX MATCH "[0-9]+" cuda_version "${cuda_version}")
endif()
if(NOT (CMAKE_SYSTEM_NAME STREQUAL Linux AND NVCC AND cuda_version GREATER_EQUAL 12080 AND ZSTD AND LZ4))
  set(severity STATUS)
  if(WARPSIM_REQUIRE_CUDA)
    set(severity FATAL_ERROR)
  endif()
  message(${severity} "`warpsim exec` is not built: it needs Linux, zstd, LZ4, and nvcc from CUDA 12.8 or later")
  return()
endif()

include(Symbols.cmake)
set(generated ${CMAKE_CURRENT_BINARY_DIR})

file(GLOB context_sources CONFIGURE_DEPENDS *.cpp machine/*.cpp ../stand_ins/*.cpp)
add_library(warpsim_cuda SHARED ${context_sources} ${generated}/error_names.cpp)
target_include_directories(warpsim_cuda SYSTEM PUBLIC ${cuda_include})
target_compile_options(warpsim_cuda PUBLIC -O1 -Wno-deprecated-declarations)
if(WARPSIM_SANITIZE)
  target_compile_options(warpsim_cuda PUBLIC -O0)
endif()
target_link_libraries(warpsim_cuda PUBLIC warpsim fmt::fmt ${CMAKE_DL_LIBS} PRIVATE ${ZSTD} ${LZ4})
target_link_options(warpsim_cuda PRIVATE LINKER:-z,nodelete)

file(GLOB api_sources CONFIGURE_DEPENDS api/*.cpp)
list(FILTER api_sources EXCLUDE REGEX versions.cpp)
add_library(cuda_api OBJECT ${api_sources} ${generated}/runtime_stubs.cpp
  ${generated}/runtime_per_thread.cpp ${generated}/driver_revisions.cpp)
target_link_libraries(cuda_api PUBLIC warpsim_cuda)

foreach(major 12 13)
  add_library(cuda_api_${major} OBJECT api/versions.cpp)
  target_compile_definitions(cuda_api_${major} PRIVATE WARPSIM_RUNTIME_MAJOR=${major})
  target_link_libraries(cuda_api_${major} PUBLIC warpsim_cuda)
endforeach()

# `api` is a warpsim::cuda::Api, and `exports` a linker's version script.
function(add_exporting_library target file api exports)
  write_generated(${target}.map "${exports}")
  write_generated(${target}_api.cpp
    "#include \"frontend/cuda/caller.h\"\nconst warpsim::cuda::Api warpsim::cuda::kThisApi = Api::${api};\n")
  add_library(${target} SHARED ${generated}/${target}_api.cpp ${ARGN})
  target_link_options(${target} PRIVATE LINKER:--version-script=${generated}/${target}.map LINKER:-z,nodelete)
  set_target_properties(${target} PROPERTIES PREFIX "" OUTPUT_NAME ${file} SUFFIX ""
    LIBRARY_OUTPUT_DIRECTORY ${CMAKE_LIBRARY_OUTPUT_DIRECTORY}/warpsim)
  if(TARGET warpsim_cli)
    add_dependencies(warpsim_cli ${target})
  endif()
endfunction()

function(add_drop_in target file major api exports)
  add_exporting_library(${target} ${file} ${api} "${exports}" ${ARGN})
  target_link_libraries(${target} PRIVATE cuda_api cuda_api_${major})
endfunction()

foreach(major 12 13)
  add_drop_in(cudart_${major} libcudart.so.${major} ${major} runtime_${major}
    "libcudart.so.${major} { global: cuda*; __cuda*; local: *; };")
endforeach()
file(GLOB driver_sources CONFIGURE_DEPENDS driver/*.cpp)
add_drop_in(cuda_driver libcuda.so.1 13 driver "{ global: cu[A-Z]*; local: *; };" ${driver_sources}
  ${generated}/driver_stubs.cpp ${generated}/driver_per_thread.cpp)

add_library(nvml SHARED nvml/nvml.cpp)
target_link_libraries(nvml PRIVATE warpsim_cuda)
set_target_properties(nvml PROPERTIES PREFIX "" OUTPUT_NAME libnvidia-ml.so.1 SUFFIX ""
  LIBRARY_OUTPUT_DIRECTORY ${CMAKE_LIBRARY_OUTPUT_DIRECTORY}/warpsim)
add_dependencies(cuda_driver nvml)

# Programs that load the libraries at run time often ask for these names.
add_custom_command(TARGET cuda_driver POST_BUILD WORKING_DIRECTORY ${CMAKE_LIBRARY_OUTPUT_DIRECTORY}/warpsim
  COMMAND ${CMAKE_COMMAND} -E create_symlink libcuda.so.1 libcuda.so
  COMMAND ${CMAKE_COMMAND} -E create_symlink libnvidia-ml.so.1 libnvidia-ml.so
  COMMAND ${CMAKE_COMMAND} -E create_symlink libcudart.so.13 libcudart.so)

include(loader/Loader.cmake)
include(cublas/Cublas.cmake)
include(nccl/Nccl.cmake)
