# Most of a small file's compile time goes to headers and templates that its neighbours use too. So the files of a
# folder are compiled in batches, which takes under half the time. Two files of one folder therefore cannot use the same
# name for different file-local things.

set(most_in_a_batch 14)
# Vector code's files include themselves once for each vector target. The others set up a library in their own way.
set(compiled_alone "^(isa/simd/|sim/exec/quick_access|frontend/cuda/cublas/values/vector_code|support/child_process|frontend/cli/flags)")

# A file with compile options of its own is left out by CMake.
function(compile_in_batches target)
  get_target_property(sources ${target} SOURCES)
  get_target_property(base ${target} SOURCE_DIR)
  set(folders "")
  foreach(source IN LISTS sources)
    cmake_path(ABSOLUTE_PATH source BASE_DIRECTORY ${base})
    cmake_path(IS_PREFIX PROJECT_BINARY_DIR ${source} is_generated)
    file(RELATIVE_PATH name ${PROJECT_SOURCE_DIR} ${source})
    if(NOT is_generated AND source MATCHES "\\.cpp$" AND NOT name MATCHES "${compiled_alone}")
      cmake_path(GET name PARENT_PATH folder)
      string(MAKE_C_IDENTIFIER ${folder} folder)
      list(APPEND folders ${folder})
      list(APPEND in_${folder} ${source})
    endif()
  endforeach()
  list(REMOVE_DUPLICATES folders)

  foreach(folder IN LISTS folders)
    list(LENGTH in_${folder} count)
    set(place 0)
    math(EXPR batches "(${count} - 1) / ${most_in_a_batch} + 1")
    if(target STREQUAL warpsim_timing)
      set(batches 1) # so that its small steps are inlined into one another
    endif()
    foreach(source IN LISTS in_${folder})
      math(EXPR batch "${place} * ${batches} / ${count}")
      set_source_files_properties(${source} TARGET_DIRECTORY ${target} PROPERTIES UNITY_GROUP ${folder}_${batch})
      math(EXPR place "${place} + 1")
    endforeach()
  endforeach()
  set_target_properties(${target} PROPERTIES UNITY_BUILD ON UNITY_BUILD_MODE GROUP)
endfunction()

foreach(target warpsim warpsim_timing warpsim_tools warpsim_cli warpsim_cuda cuda_api cuda_driver
    cublas_values cublas_calls cublas_blas cublas_lt nccl)
  if(WARPSIM_UNITY AND TARGET ${target})
    compile_in_batches(${target})
  endif()
endforeach()

# What is left is mostly the headers that every batch parses, so those are precompiled, once for each set of flags.
set(standard_headers algorithm array chrono cmath cstring deque filesystem functional map memory optional set span
  sstream string unordered_map variant vector fmt/core.h)
list(TRANSFORM standard_headers REPLACE ".+" "<\\0>")
if(WARPSIM_UNITY AND CMAKE_CXX_COMPILER_ID STREQUAL GNU)
  target_precompile_headers(warpsim PRIVATE ${standard_headers})
  target_precompile_headers(warpsim_tools PRIVATE ${standard_headers} <boost/json/value.hpp>)
  target_precompile_headers(warpsim_cli PRIVATE ${standard_headers})
  if(TARGET cuda_api)
    target_precompile_headers(warpsim_cuda PRIVATE ${standard_headers})
    target_precompile_headers(cuda_api PRIVATE ${standard_headers})
    foreach(target cuda_api_12 cuda_api_13 cuda_driver)
      target_precompile_headers(${target} REUSE_FROM cuda_api)
    endforeach()
  endif()
endif()
