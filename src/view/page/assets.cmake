# Embeds the page's style and script as string literals, and configures again when they change.

# The script's files share one scope, in this order.
set(page_scripts dom filter morph table server run scale series colours plot pointer captions chart
                 loader curves details main)
list(TRANSFORM page_scripts REPLACE ".+" "script/\\0.js")
set(page_js "\"use strict\";\n")
foreach(file page.css ${page_scripts})
  set(path ${CMAKE_CURRENT_LIST_DIR}/${file})
  file(READ ${path} text)
  string(REGEX MATCH "[a-z]+$" kind ${file})
  string(APPEND page_${kind} "${text}")
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${path})
endforeach()
file(WRITE ${CMAKE_BINARY_DIR}/generated/page.js "${page_js}")  # For the linter.

file(CONFIGURE OUTPUT ${CMAKE_BINARY_DIR}/generated/page_assets.cpp @ONLY CONTENT [[
#include "view/page/assets.h"

#pragma GCC diagnostic ignored "-Woverlength-strings"

namespace muster::page {

const char* const kStyle = R"asset(@page_css@)asset";
const char* const kScript = R"asset(@page_js@)asset";

}  // namespace muster::page
]])
target_sources(view_page PRIVATE ${CMAKE_BINARY_DIR}/generated/page_assets.cpp)
