# Embeds the page's style and script as string literals, and configures again when they change.

foreach(kind css js)
  set(path ${CMAKE_CURRENT_LIST_DIR}/page.${kind})
  file(READ ${path} page_${kind})
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${path})
endforeach()

file(CONFIGURE OUTPUT ${CMAKE_BINARY_DIR}/generated/page_assets.cpp @ONLY CONTENT [[
#include "view/page/assets.h"

namespace muster::page {

const char* const kStyle = R"asset(@page_css@)asset";
const char* const kScript = R"asset(@page_js@)asset";

}  // namespace muster::page
]])
target_sources(view_page PRIVATE ${CMAKE_BINARY_DIR}/generated/page_assets.cpp)
