# What `cmake --install`, the .deb and the wheel hold. Everything finds the rest by a relative path, so the layout
# (bin, lib, include, share) is fixed and the whole may be moved.
include(CMakePackageConfigHelpers)

file(MAKE_DIRECTORY ${PROJECT_BINARY_DIR}/share/warpsim)
file(CREATE_LINK ${PROJECT_SOURCE_DIR}/examples ${PROJECT_BINARY_DIR}/share/warpsim/examples SYMBOLIC)

# The build folder has the same layout, so a file is linked once with the path that it keeps. CMake would otherwise pad
# that path with empty entries, by which the loader takes libraries from the current folder.
function(find_libraries_in path)
  set_target_properties(${ARGN} PROPERTIES INSTALL_RPATH "${path}" BUILD_WITH_INSTALL_RPATH ON)
  if(NOT SKBUILD)
    set_target_properties(${ARGN} PROPERTIES INSTALL_RPATH_USE_LINK_PATH ON)
  endif()
endfunction()

add_library(warpsim::warpsim ALIAS warpsim)
target_compile_features(warpsim INTERFACE cxx_std_20)
find_libraries_in($ORIGIN warpsim)
find_libraries_in($ORIGIN/../lib warpsim_cli)
set_target_properties(warpsim_cli PROPERTIES EXPORT_NAME cli)
install(TARGETS warpsim warpsim_cli EXPORT warpsim RUNTIME DESTINATION bin LIBRARY DESTINATION lib
  INCLUDES DESTINATION include)

if(TARGET cuda_driver)
  set(drop_ins cuda_driver cudart_12 cudart_13 nvml nccl)
  if(TARGET cublas_13)
    list(APPEND drop_ins cublas_12 cublas_13 cublasLt_12 cublasLt_13)
  endif()
  find_libraries_in($ORIGIN warpsim_cuda)
  find_libraries_in("$ORIGIN;$ORIGIN/.." ${drop_ins} torch_calls)
  install(TARGETS warpsim_cuda LIBRARY DESTINATION lib)
  install(TARGETS ${drop_ins} cuda_redirect LIBRARY DESTINATION lib/warpsim)
  install(DIRECTORY ${CMAKE_LIBRARY_OUTPUT_DIRECTORY}/warpsim/fronts ${CMAKE_LIBRARY_OUTPUT_DIRECTORY}/warpsim/link
    DESTINATION lib/warpsim)
  install(FILES ${CMAKE_LIBRARY_OUTPUT_DIRECTORY}/warpsim/libcuda.so ${CMAKE_LIBRARY_OUTPUT_DIRECTORY}/warpsim/libnvidia-ml.so
    ${CMAKE_LIBRARY_OUTPUT_DIRECTORY}/warpsim/libcudart.so ${CMAKE_LIBRARY_OUTPUT_DIRECTORY}/warpsim/libnccl.so
    DESTINATION lib/warpsim)
endif()

set(staged ${PROJECT_BINARY_DIR}/staged)
install(CODE "set(SOURCE [[${PROJECT_SOURCE_DIR}]])\nset(STAGED [[${staged}]])\nset(CLI [[$<TARGET_FILE:warpsim_cli>]])")
install(SCRIPT cmake/StageGenerated.cmake)
install(DIRECTORY ${staged}/include ${staged}/share DESTINATION .)
install(DIRECTORY configs examples DESTINATION share/warpsim PATTERN __pycache__ EXCLUDE)
install(DIRECTORY docs DESTINATION share/doc/warpsim)
install(FILES README.md DESTINATION share/doc/warpsim)

install(EXPORT warpsim FILE warpsimConfig.cmake NAMESPACE warpsim:: DESTINATION lib/cmake/warpsim)
write_basic_package_version_file(warpsimConfigVersion.cmake COMPATIBILITY AnyNewerVersion)
install(FILES ${PROJECT_BINARY_DIR}/warpsimConfigVersion.cmake DESTINATION lib/cmake/warpsim)

if(SKBUILD)
  install(SCRIPT cmake/CarryLibraries.cmake)
  return()
endif()

set(CPACK_GENERATOR DEB)
set(CPACK_PACKAGE_CONTACT "The warpsim project")
set(CPACK_STRIP_FILES ON)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION devel)
set(CPACK_DEBIAN_PACKAGE_DESCRIPTION
  "It runs PTX kernels and whole CUDA programs on a model of an NVIDIA GPU, and\nreports where the time went.")
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS_PRIVATE_DIRS ${CMAKE_LIBRARY_OUTPUT_DIRECTORY})
include(CPack)
