# Run while installing into a wheel: copies in the libraries that we link, but for those that every Linux has.
cmake_policy(VERSION 3.25)
file(GLOB ours ${STAGED}/../lib/libwarpsim*.so ${STAGED}/../lib/warpsim/libcublas*.so.*)
file(GET_RUNTIME_DEPENDENCIES EXECUTABLES ${CLI} LIBRARIES ${ours}
  PRE_EXCLUDE_REGEXES [[^(ld-linux.*|lib(warpsim.*|cublas.*|c|m|dl|rt|pthread|gcc_s|stdc\+\+))\.so]]
  RESOLVED_DEPENDENCIES_VAR libraries)

set(prefix $ENV{DESTDIR}${CMAKE_INSTALL_PREFIX})
file(MAKE_DIRECTORY ${prefix}/share/doc/warpsim/licenses)

# Their licences ask that their notices go with them.
function(carry_licence name file_name)
  execute_process(COMMAND dpkg-query --search */${file_name} OUTPUT_VARIABLE owner ERROR_QUIET)
  string(REGEX MATCH "^[^:]+" package "${owner}")
  if(package AND EXISTS /usr/share/doc/${package}/copyright)
    file(COPY_FILE /usr/share/doc/${package}/copyright ${prefix}/share/doc/warpsim/licenses/${name}.txt)
  else()
    message(WARNING "The wheel carries ${name} without its licence; add that before you pass the wheel on")
  endif()
endfunction()

# These are only headers, and are compiled in.
carry_licence(CLI11 CLI/CLI.hpp)
carry_licence(RapidJSON rapidjson/rapidjson.h)
carry_licence(Xbyak xbyak/xbyak.h)

foreach(library IN LISTS libraries)
  get_filename_component(name ${library} NAME)
  file(REAL_PATH ${library} file)
  file(COPY_FILE ${file} ${prefix}/lib/${name})
  get_filename_component(file_name ${file} NAME)
  carry_licence(${name} ${file_name})
endforeach()
