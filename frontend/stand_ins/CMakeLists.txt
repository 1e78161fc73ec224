# Each file in kernels/ becomes lib/warpsim/stand_ins/NAME.ptx. It is for compute_75, unless its first line gives a
# newer architecture, as in "// arch: 90a". The planners beside this file are part of libwarpsim_cuda.
if(NOT TARGET warpsim_cuda)
  return()
endif()

set(folder ${CMAKE_LIBRARY_OUTPUT_DIRECTORY}/warpsim/stand_ins)
file(MAKE_DIRECTORY ${folder})
file(GLOB kernel_sources CONFIGURE_DEPENDS kernels/*.cu)
set(modules "")
foreach(source IN LISTS kernel_sources)
  get_filename_component(name ${source} NAME_WLE)
  file(STRINGS ${source} first_line LIMIT_COUNT 1)
  set(architecture 75)
  if(first_line MATCHES "^// arch: ([0-9]+[af]?)")
    set(architecture ${CMAKE_MATCH_1})
  endif()
  add_custom_command(OUTPUT ${folder}/${name}.ptx DEPENDS ${source} DEPFILE ${name}.d
    COMMAND ${NVCC} -ptx -std=c++20 --expt-relaxed-constexpr -arch=compute_${architecture} -I${PROJECT_SOURCE_DIR} -MD -MF ${name}.d ${source}
      -o ${folder}/${name}.ptx)
  list(APPEND modules ${folder}/${name}.ptx)
endforeach()
add_custom_target(stand_in_kernels ALL DEPENDS ${modules})
install(FILES ${modules} DESTINATION lib/warpsim/stand_ins)
