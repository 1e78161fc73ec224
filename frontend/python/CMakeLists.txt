# The Python package. pip builds it (see pyproject.toml), and installs everything else inside it.
if(NOT SKBUILD)
  return()
endif()

find_package(Python 3.10 REQUIRED COMPONENTS Interpreter Development.Module)
find_package(nanobind CONFIG REQUIRED)
nanobind_add_module(_native native.cpp)
target_link_libraries(_native PRIVATE warpsim)
set_target_properties(_native PROPERTIES INSTALL_RPATH $ORIGIN/lib)
install(TARGETS _native DESTINATION .)
install(FILES _warpsim_launcher.py DESTINATION ${SKBUILD_PLATLIB_DIR})
