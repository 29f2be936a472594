// page.css and the files in script/, which assets.cmake embeds.
#pragma once

namespace muster::page {

extern const char* const kStyle;
extern const char* const kScript;

}  // namespace muster::page
