// UTF-8, for text that may not be valid: logs and file names are just bytes.
#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace muster {

constexpr bool is_continuation_byte(char byte) { return (byte & 0xC0) == 0x80; }

// Removes one character from the front of `text`, which must not be empty. Where the bytes are not
// valid UTF-8, removes one byte and gives nothing.
std::optional<char32_t> take_character(std::string_view& text);

void append_utf8(std::string& out, char32_t character);
// Whether Python would escape `character`: a control, a blank other than the space, or unassigned.
bool is_invisible(char32_t character);

size_t count_characters(std::string_view text);

// The terminal columns that `text` takes: two for East Asian characters, none for combining marks.
size_t display_width(std::string_view text);

// Cuts `text` to `width` columns, with "..." at the end if anything was cut.
std::string ellipsize(std::string_view text, size_t width);

// `text` as one line that is safe for a terminal, with controls and invalid bytes escaped.
std::string printable(std::string_view text);

}  // namespace muster
