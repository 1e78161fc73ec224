cmake_minimum_required(VERSION 3.25)
project(warpsim_plugins LANGUAGES CXX)
if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release)
endif()

find_package(warpsim 0.1 REQUIRED)

foreach(plugin ccws l1_bypass)
  add_library(${plugin} MODULE ${plugin}.cpp)
  set_target_properties(${plugin} PROPERTIES PREFIX "")
  target_link_libraries(${plugin} PRIVATE warpsim::warpsim)
endforeach()
