// Text on its way into SVG or HTML.
#pragma once

#include <string>
#include <string_view>

namespace muster {

// `text` made safe between tags and in a quoted attribute. Line ends stay; other control characters
// and bytes that are not UTF-8 are spelled out.
std::string escaped(std::string_view text);

}  // namespace muster
