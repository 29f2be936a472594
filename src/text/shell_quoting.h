// How text is written in each of bash's contexts. Private to this module.
//
// Except in a here-document, a line end is written as $'\n'. A value then never adds a line to the
// script, where it could end a here-document around it.
#pragma once

#include <string>
#include <string_view>

namespace muster::shell {

// Not empty, and made of letters, digits and the characters of `others`.
bool is_made_of(std::string_view text, std::string_view others);

// Whether `text` has no character that is special wherever it stands.
bool is_plain(std::string_view text);
bool is_unsigned(std::string_view text);
bool is_integer(std::string_view text);
bool is_reserved_word(std::string_view word);

// Whether `value` needs quotes in a bare word, between the finished text `before` it and the
// character `after` it.
bool needs_quotes(std::string_view before, std::string_view value, char after);

void append_quoted(std::string& out, std::string_view text);  // With the quotes around it.
void append_in_single_quotes(std::string& out, std::string_view text);
void append_in_double_quotes(std::string& out, std::string_view text);
void append_in_dollar_quotes(std::string& out, std::string_view text);  // $'...'

// Puts a backslash before each character that is in `special`.
void append_escaped(std::string& out, std::string_view text, std::string_view special);

}  // namespace muster::shell
