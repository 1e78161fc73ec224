# Our cuBLAS and cuBLASLt, for CUDA 12 and 13. Every call in the headers is exported: a weak stub refuses it by name,
# unless blas/ or lt/ defines it.
if(NOT EXISTS ${cuda_include}/cublasLt.h)
  set(severity STATUS)
  if(WARPSIM_REQUIRE_CUDA)
    set(severity FATAL_ERROR)
  endif()
  message(${severity} "warpsim's cuBLAS is not built: it needs cuBLAS's headers beside CUDA's")
  return()
endif()

# cuSOLVER imports this undocumented name, and would not load without it. A call is refused like any other.
set(blas_symbols cublasSetEnvironmentMode)
foreach(header cublas_api.h cublas.h cublasXt.h)
  names_in(blas_symbols ${header} "CUBLASWINAPI[ \n]+(cublas[A-Za-z0-9_]+)")
endforeach()
names_in(lt_symbols cublasLt.h "CUBLASWINAPI[ \n]+(cublas[A-Za-z0-9_]+)")

function(add_cublas_part target)
  add_library(${target} OBJECT ${ARGN})
  target_link_libraries(${target} PRIVATE warpsim_cuda hwy::hwy)
endfunction()

file(GLOB value_sources CONFIGURE_DEPENDS cublas/values/*.cpp)
add_library(cublas_values OBJECT ${value_sources})
target_link_libraries(cublas_values PRIVATE warpsim fmt::fmt hwy::hwy)
optimise_at(-O3 cublas_values)
file(GLOB call_sources CONFIGURE_DEPENDS cublas/*.cpp)
add_cublas_part(cublas_calls ${call_sources})

foreach(part blas lt)
  write_stubs(${part}_stubs.cpp refuse_cublas ${${part}_symbols})
  file(GLOB part_sources CONFIGURE_DEPENDS cublas/${part}/*.cpp)
  add_cublas_part(cublas_${part} ${part_sources} ${generated}/${part}_stubs.cpp)
endforeach()

foreach(major 12 13)
  foreach(part_and_name "blas;cublas" "lt;cublasLt")
    list(POP_FRONT part_and_name part name)
    set(file lib${name}.so.${major})
    add_exporting_library(${name}_${major} ${file} runtime_${major} "${file} { global: cublas*; local: *; };")
    target_link_libraries(${name}_${major} PRIVATE warpsim_cuda hwy::hwy cublas_values cublas_calls cublas_${part})
  endforeach()
  # As with NVIDIA's, a program that loads the one finds the other's calls too.
  target_link_libraries(cublas_${major} PRIVATE -Wl,--no-as-needed cublasLt_${major} -Wl,--as-needed)
endforeach()
