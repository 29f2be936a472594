// page.css and page.js, which assets.cmake embeds.
#pragma once

namespace muster::page {

extern const char* const kStyle;
extern const char* const kScript;

}  // namespace muster::page
