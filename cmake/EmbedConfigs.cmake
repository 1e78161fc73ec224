# Run as a script: writes OUTPUT, the source file that holds every config in FOLDER.
file(GLOB configs ${FOLDER}/*.yaml)
list(LENGTH configs count)
set(entries "")
foreach(config IN LISTS configs)
  get_filename_component(name ${config} NAME_WLE)
  file(READ ${config} text)
  string(REGEX REPLACE " *#[^\n]*" "" bare_text "${text}")
  string(APPEND entries "      BuiltinConfig{\"${name}\", R\"yaml(${text})yaml\", R\"yaml(${bare_text})yaml\"},\n")
endforeach()
file(WRITE ${OUTPUT} "// Generated from configs/ by cmake/EmbedConfigs.cmake.
#include <array>

#include \"sim/config/builtin.h\"

std::span<const warpsim::BuiltinConfig> warpsim::builtin_configs() {
  static constexpr std::array<BuiltinConfig, ${count}> kConfigs{
${entries}  };
  return kConfigs;
}
")
