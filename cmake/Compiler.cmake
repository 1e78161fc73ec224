set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_BUILD_RPATH_USE_ORIGIN ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "" FORCE)
endif()
set(CMAKE_CXX_FLAGS_RELEASE "-O2 -DNDEBUG")

find_program(CCACHE ccache)
if(CCACHE AND NOT CMAKE_CXX_COMPILER_LAUNCHER)
  set(CMAKE_CXX_COMPILER_LAUNCHER ${CMAKE_COMMAND} -E env CCACHE_BASEDIR=${PROJECT_SOURCE_DIR}
    CCACHE_SLOPPINESS=pch_defines,time_macros ${CCACHE}) # which lets it cache what uses a precompiled header
endif()

# Results must be the same bits everywhere, so the host compiler may not fuse a multiply with an add.
add_compile_options(-Wall -Wextra -Wno-missing-field-initializers -ffp-contract=off -fno-math-errno
  -fno-semantic-interposition)
# Every x86-64 CPU since 2011 has these, and the timing model counts bits and compares vectors all the time.
if(CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64")
  add_compile_options(-march=x86-64-v2)
endif()
# The compiler would load two members as one vector, and the host stalls if it has just stored one of them.
add_compile_options(-fno-tree-slp-vectorize)
# GCC otherwise spends a good part of its time collecting garbage, to stay under 128 MiB.
if(CMAKE_CXX_COMPILER_ID STREQUAL GNU AND WARPSIM_UNITY)
  add_compile_options(--param=ggc-min-heapsize=524288)
endif()
if(CMAKE_SYSTEM_NAME STREQUAL Linux)
  add_link_options(LINKER:-Bsymbolic-functions LINKER:--build-id LINKER:-z,now)
endif()

# Unlike a RUNPATH, an RPATH also serves the libraries that a wheel's own libraries need. And it leaves the program's
# RPATH in force, so that in a conda process we share conda's libstdc++, TBB and so on, and bring in no older ones.
if(SKBUILD)
  add_link_options(LINKER:--disable-new-dtags)
elseif(CMAKE_SYSTEM_NAME STREQUAL Linux)
  string(APPEND CMAKE_SHARED_LINKER_FLAGS " -Wl,--disable-new-dtags")
endif()

if(WARPSIM_SANITIZE)
  set(CMAKE_CXX_FLAGS_RELEASE "-O1 -g1 -D_GLIBCXX_ASSERTIONS")
  add_compile_options(-fsanitize=${WARPSIM_SANITIZE} -fno-sanitize-recover=all -fno-omit-frame-pointer)
  add_compile_definitions(WARPSIM_SANITIZED)
  add_link_options(-fsanitize=${WARPSIM_SANITIZE})
endif()
