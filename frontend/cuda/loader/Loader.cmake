# What the dynamic loader brings into a program under `warpsim exec`, sanitized or not. None of it may bring a C++
# library with it.
function(add_plain_library target folder)
  add_library(${target} SHARED ${ARGN})
  target_include_directories(${target} PRIVATE ${generated})
  target_compile_options(${target} PRIVATE -fno-sanitize=all -fno-exceptions)
  target_link_options(${target} PRIVATE -fno-sanitize=all -static-libstdc++ -static-libgcc LINKER:--as-needed)
  target_link_libraries(${target} PRIVATE ${CMAKE_DL_LIBS})
  set_target_properties(${target} PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${CMAKE_LIBRARY_OUTPUT_DIRECTORY}/${folder})
  add_dependencies(cuda_driver ${target})
endfunction()

add_plain_library(cuda_redirect warpsim loader/redirect.cpp)
set_target_properties(cuda_redirect PROPERTIES OUTPUT_NAME redirect)

# A linker script, which a build finds in place of the static runtime if it asks for that by name.
file(CONFIGURE OUTPUT ${CMAKE_LIBRARY_OUTPUT_DIRECTORY}/warpsim/link/libcudart_static.so CONTENT "INPUT(-lcudart)\n")

# The further arguments are the calls that take options. An empty library gives the front a name to depend on.
function(add_compiler_front compiler major)
  set(front ${compiler}_${major})
  set(soname lib${compiler}.so.${major})
  list(TRANSFORM ARGN REPLACE ".+" "WARPSIM_FRONT(\\0)\n" OUTPUT_VARIABLE calls)
  list(JOIN calls "" calls)
  write_generated(${front}.inc "${calls}")
  write_generated(${front}.map "${soname} { global: *${compiler}*; local: *; };")
  write_generated(empty.cpp "")

  add_plain_library(behind_${front} warpsim/fronts ${generated}/empty.cpp)
  add_plain_library(${front} warpsim/fronts loader/compiler_front.cpp)
  target_compile_definitions(${front} PRIVATE WARPSIM_BEHIND="libbehind_${front}.so" WARPSIM_CALLS="${front}.inc")
  target_link_libraries(${front} PRIVATE -Wl,--no-as-needed behind_${front} -Wl,--as-needed)
  target_link_options(${front} PRIVATE LINKER:--version-script=${generated}/${front}.map LINKER:-soname,${soname})
  set_target_properties(${front} PROPERTIES NO_SONAME ON)
endfunction()

foreach(major 12 13)
  add_compiler_front(nvrtc ${major} nvrtcCompileProgram)
  # nvJitLink.h calls a name that holds the toolkit's version.
  set(creates nvJitLinkCreate)
  foreach(minor RANGE 15)
    list(APPEND creates __nvJitLinkCreate_${major}_${minor})
  endforeach()
  add_compiler_front(nvJitLink ${major} ${creates})
endforeach()
