# Writes what follows mechanically from the toolkit's headers: the names of errors, the revisions and per-thread
# variants of calls, and a weak stub for every call, which a real definition overrides.

function(names_in result header pattern)
  file(READ ${cuda_include}/${header} text)
  string(REGEX MATCHALL "${pattern}" matches "${text}")
  list(TRANSFORM matches REPLACE "${pattern}" "\\1")
  set(${result} ${${result}} ${matches} PARENT_SCOPE)
endfunction()

function(write_generated name text)
  file(CONFIGURE OUTPUT ${CMAKE_CURRENT_BINARY_DIR}/${name} CONTENT "${text}" @ONLY)
endfunction()

function(write_stubs name refusal)
  set(text "namespace warpsim::cuda { int ${refusal}(const char* name); }\n")
  list(REMOVE_DUPLICATES ARGN)
  foreach(symbol IN LISTS ARGN)
    string(APPEND text "extern \"C\" [[gnu::weak]] int ${symbol}() { return warpsim::cuda::${refusal}(__func__); }\n")
  endforeach()
  write_generated(${name} "${text}")
endfunction()

# `macro` is how `header` marks a call that has such a variant.
function(write_per_thread name header macro include)
  set(text "#include \"${include}\"\n")
  foreach(kind PTSZ PTDS)
    set(symbols)
    names_in(symbols ${header} "${macro}_${kind}\\((cu[A-Za-z0-9_]+)\\)")
    list(REMOVE_DUPLICATES symbols)
    list(FILTER symbols EXCLUDE REGEX "^cuda(MemPrefetchAsync|StreamGetCaptureInfo|StreamUpdateCaptureDependencies)")
    string(TOLOWER ${kind} suffix)
    foreach(symbol IN LISTS symbols)
      string(APPEND text "WARPSIM_PER_THREAD(${symbol}_${suffix}, ${symbol})\n")
    endforeach()
  endforeach()
  write_generated(${name} "${text}")
endfunction()

function(append_error_names text function header pattern)
  file(READ ${cuda_include}/${header} source)
  string(REGEX MATCHALL "\n +(${pattern}) += +[0-9]+" entries "${source}")
  list(TRANSFORM entries REPLACE "\n +([A-Za-z0-9_]+) += +([0-9]+)" "  if (code == \\2) return \"\\1\"@semicolon@\n")
  list(JOIN entries "" body)
  set(${text} "${${text}}const char* ${function}(int code) {\n${body}  return nullptr;\n}\n" PARENT_SCOPE)
endfunction()

set(semicolon ";")
set(error_names "namespace warpsim::cuda {\n")
append_error_names(error_names runtime_error_name driver_types.h "cudaSuccess|cudaError[A-Za-z0-9]+")
append_error_names(error_names driver_error_name cuda.h "CUDA_SUCCESS|CUDA_ERROR_[A-Z0-9_]+")
write_generated(error_names.cpp "${error_names}}\n")

set(runtime_symbols __cudaRegisterHostVar __cudaRegisterUnifiedTable __cudaGetProcAddress
  # Only in CUDA 12.
  cudaLaunchCooperativeKernelMultiDevice cudaSetDoubleForDevice cudaSetDoubleForHost cudaThreadGetCacheConfig
  cudaThreadSetCacheConfig cudaSignalExternalSemaphoresAsync_v2 cudaSignalExternalSemaphoresAsync_v2_ptsz
  cudaWaitExternalSemaphoresAsync_v2 cudaWaitExternalSemaphoresAsync_v2_ptsz cudaStreamUpdateCaptureDependencies_ptsz
  cudaStreamGetCaptureInfo cudaStreamGetCaptureInfo_ptsz cudaGetDeviceProperties)
foreach(header cuda_runtime_api.h cuda_gl_interop.h cuda_egl_interop.h cuda_vdpau_interop.h)
  if(EXISTS ${cuda_include}/${header})
    names_in(runtime_symbols ${header} "CUDARTAPI +(cuda[A-Za-z0-9_]+)")
  endif()
endforeach()
write_stubs(runtime_stubs.cpp unsupported ${runtime_symbols})
write_per_thread(runtime_per_thread.cpp cuda_runtime_api.h __CUDART_API frontend/cuda/api/entry.h)

set(driver_symbols)
foreach(header cuda.h cudaProfiler.h cudaGL.h cudaEGL.h cudaVDPAU.h)
  if(EXISTS ${cuda_include}/${header})
    names_in(driver_symbols ${header} "CUDAAPI +(cu[A-Z][A-Za-z0-9_]+)")
    names_in(driver_symbols ${header} "[ (](cu[A-Z][A-Za-z0-9]+_v[0-9])")
  endif()
endforeach()
write_stubs(driver_stubs.cpp unsupported ${driver_symbols})
write_per_thread(driver_per_thread.cpp cuda.h __CUDA_API frontend/cuda/driver/adapt.h)

# cudaTypedefs.h has a type for each revision of a call, named after the version of CUDA that brought it.
set(revisions)
foreach(header cudaTypedefs.h cudaProfilerTypedefs.h)
  if(EXISTS ${cuda_include}/${header})
    names_in(revisions ${header} "[*]PFN_(cu[A-Za-z0-9]+_v[0-9]+)[)]")
  endif()
endforeach()
list(REMOVE_DUPLICATES revisions)
list(TRANSFORM revisions REPLACE "(.+)_v([0-9]+)" "    {\"\\1\", \\2},\n")
list(JOIN revisions "" rows)
write_generated(driver_revisions.cpp "#include \"frontend/cuda/api/revisions.h\"
std::span<const warpsim::cuda::Revision> warpsim::cuda::driver_revisions() {
  static constexpr Revision kAll[] = {\n${rows}  }@semicolon@
  return kAll@semicolon@\n}\n")
