# What `warpsim exec` adds to a Python that imports PyTorch: a package in lib/warpsim/python/, and the C calls under it.
if(NOT TARGET warpsim_cuda)
  return()
endif()

file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_library(torch_calls SHARED ${sources})
target_link_libraries(torch_calls PRIVATE warpsim_cuda)
set_target_properties(torch_calls PROPERTIES UNITY_BUILD ${WARPSIM_UNITY}
  LIBRARY_OUTPUT_DIRECTORY ${CMAKE_LIBRARY_OUTPUT_DIRECTORY}/warpsim)
add_dependencies(warpsim_cli torch_calls)

set(python_folder ${CMAKE_LIBRARY_OUTPUT_DIRECTORY}/warpsim/python)
file(MAKE_DIRECTORY ${python_folder})
foreach(name sitecustomize.py warpsim_torch)
  file(RELATIVE_PATH source ${python_folder} ${CMAKE_CURRENT_SOURCE_DIR}/${name})
  file(CREATE_LINK ${source} ${python_folder}/${name} SYMBOLIC)
endforeach()

install(TARGETS torch_calls LIBRARY DESTINATION lib/warpsim)
install(FILES sitecustomize.py DESTINATION lib/warpsim/python)
install(DIRECTORY warpsim_torch DESTINATION lib/warpsim/python PATTERN __pycache__ EXCLUDE)
