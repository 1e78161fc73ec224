# The page's style and scripts become one source file of the library. The scripts share a scope, in this order.
set(scripts basics.js charts.js energy.js memory.js maps.js code.js host.js operators.js page.js)
list(TRANSFORM scripts PREPEND ${CMAKE_CURRENT_SOURCE_DIR}/page/)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${scripts} page/page.css)

file(READ page/page.css style)
set(script "")
foreach(path IN LISTS scripts)
  file(READ ${path} text)
  string(APPEND script "${text}")
endforeach()

set(assets ${PROJECT_BINARY_DIR}/generated/page_assets.cpp)
file(CONFIGURE OUTPUT ${assets} @ONLY CONTENT [[
// Generated from frontend/views/page.
#include "frontend/views/page/assets.h"

std::string_view warpsim::page_style() { return R"asset(@style@)asset"; }
std::string_view warpsim::page_script() { return R"asset(@script@)asset"; }
]])
target_sources(warpsim PRIVATE ${assets})
