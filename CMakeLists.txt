cmake_minimum_required(VERSION 3.25)
project(warpsim VERSION 0.1.0 DESCRIPTION "A cycle-approximate GPU simulator that runs PTX" LANGUAGES CXX)

option(WARPSIM_TESTS "Build the tests" ${PROJECT_IS_TOP_LEVEL})
option(WARPSIM_UNITY "Compile each folder's files in batches: a cold build is quicker, a small change slower" ON)
set(WARPSIM_SANITIZE "" CACHE STRING "What to pass to -fsanitize=, such as address,undefined or thread")

include(cmake/Compiler.cmake)

find_package(Boost 1.81 REQUIRED COMPONENTS json)
find_package(CLI11 REQUIRED)
find_package(fmt REQUIRED)
find_package(hwy REQUIRED)
find_package(ICU REQUIRED COMPONENTS i18n uc)
find_package(TBB REQUIRED)
find_package(yaml-cpp REQUIRED)
find_path(RAPIDJSON_INCLUDE_DIR rapidjson/reader.h REQUIRED)
find_library(DW_LIBRARY dw REQUIRED)
find_library(EDIT_LIBRARY edit REQUIRED)
find_library(ELF_LIBRARY elf REQUIRED)
find_library(XXHASH_LIBRARY xxhash REQUIRED)
find_library(NETTLE_LIBRARY nettle REQUIRED)

file(GLOB configs CONFIGURE_DEPENDS configs/*.yaml)
set(builtin_configs ${PROJECT_BINARY_DIR}/generated/builtin_configs.cpp)
file(MAKE_DIRECTORY ${PROJECT_BINARY_DIR}/generated)
add_executable(embed_configs cmake/embed_configs.cpp)
set_target_properties(embed_configs PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/generated)
target_link_libraries(embed_configs PRIVATE yaml-cpp)
add_custom_command(OUTPUT ${builtin_configs} COMMAND embed_configs ${builtin_configs} ${configs}
  DEPENDS embed_configs ${configs} VERBATIM)

# Sources are globbed so that a new policy, pass or instruction family is one new file.
file(GLOB_RECURSE library_sources CONFIGURE_DEPENDS RELATIVE ${PROJECT_SOURCE_DIR}
  support/*.cpp isa/*.cpp sim/*.cpp frontend/*.cpp)
list(FILTER library_sources EXCLUDE REGEX "^frontend/(cli|cuda|python|replay/preload|stand_ins|sweep/read_log|torch)/")
add_library(warpsim_dependencies INTERFACE)
# Only x86-64 hosts get native code for kernels.
if(CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64")
  find_path(XBYAK_INCLUDE_DIR xbyak/xbyak.h REQUIRED)
  target_include_directories(warpsim_dependencies SYSTEM INTERFACE ${XBYAK_INCLUDE_DIR})
else()
  list(FILTER library_sources EXCLUDE REGEX "^isa/native/x86_")
endif()
target_include_directories(warpsim_dependencies INTERFACE ${PROJECT_SOURCE_DIR})
target_include_directories(warpsim_dependencies SYSTEM INTERFACE ${RAPIDJSON_INCLUDE_DIR})
target_link_libraries(warpsim_dependencies INTERFACE Boost::json fmt::fmt hwy::hwy ICU::i18n ICU::uc TBB::tbb yaml-cpp
  ${DW_LIBRARY} ${ELF_LIBRARY} ${XXHASH_LIBRARY} ${NETTLE_LIBRARY} ${CMAKE_DL_LIBS})

function(optimise_at level target)
  if(NOT WARPSIM_SANITIZE)
    target_compile_options(${target} PRIVATE $<$<CONFIG:Release>:${level}>)
  elseif(level STREQUAL -O1)
    target_compile_options(${target} PRIVATE -O0) # optimising instrumented code takes most of such a build's time
  endif()
endfunction()

# Takes the library's sources that match the pattern, to be optimised more or less than the rest.
function(add_library_part target level pattern)
  set(own ${library_sources})
  list(FILTER own INCLUDE REGEX ${pattern})
  list(REMOVE_ITEM library_sources ${own})
  set(library_sources ${library_sources} $<TARGET_OBJECTS:${target}> PARENT_SCOPE)
  add_library(${target} OBJECT ${own})
  target_link_libraries(${target} PRIVATE warpsim_dependencies)
  optimise_at(${level} ${target})
endfunction()

# The timing model is many small steps for each instruction and each line, which gain from more inlining.
add_library_part(warpsim_timing -O3 "^sim/(core|memory)/[^/]*$")
# No simulation spends its time in these, and they compile far sooner so.
add_library_part(warpsim_tools -O1
  "^(sim/config|frontend/(api|calibrate|code|compare|debug|device|diagnosis|exec|nsight|optimize|recording|sweep|views))/")

add_library(warpsim SHARED ${library_sources} ${builtin_configs})
target_include_directories(warpsim PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}>)
target_link_libraries(warpsim PRIVATE $<BUILD_INTERFACE:warpsim_dependencies>)
target_link_options(warpsim PRIVATE LINKER:--as-needed) # it uses only Highway's headers
target_link_options(warpsim PRIVATE LINKER:--wrap=__cxa_atexit) # see support/lasting_statics.cpp
if(WARPSIM_SANITIZE)
  # RapidJSON 1.1 adds to a null pointer to find that its empty stack must grow.
  set_source_files_properties(support/json.cpp PROPERTIES COMPILE_OPTIONS -fno-sanitize=pointer-overflow)
endif()
set_source_files_properties(support/version.cpp PROPERTIES
  COMPILE_DEFINITIONS WARPSIM_VERSION="${PROJECT_VERSION}")

file(GLOB cli_sources CONFIGURE_DEPENDS frontend/cli/*.cpp)
add_executable(warpsim_cli ${cli_sources})
set_target_properties(warpsim_cli PROPERTIES OUTPUT_NAME warpsim)
target_link_libraries(warpsim_cli PRIVATE warpsim Boost::json CLI11::CLI11 fmt::fmt ${EDIT_LIBRARY})
optimise_at(-O1 warpsim_cli)

# Everything but the tests.
add_custom_target(product)
add_dependencies(product warpsim_cli)

file(GLOB subprojects CONFIGURE_DEPENDS frontend/*/CMakeLists.txt)
foreach(subproject IN LISTS subprojects)
  get_filename_component(folder ${subproject} DIRECTORY)
  add_subdirectory(${folder})
  get_directory_property(targets DIRECTORY ${folder} BUILDSYSTEM_TARGETS)
  if(targets)
    add_dependencies(product ${targets})
  endif()
endforeach()

include(cmake/Unity.cmake)
include(cmake/Install.cmake)

if(WARPSIM_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
