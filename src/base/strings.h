// Small helpers for text that the standard library lacks.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace muster {

inline constexpr size_t kNowhere = std::string_view::npos;  // What a search gives for "not found".

constexpr bool is_digit(char c) { return c >= '0' && c <= '9'; }
constexpr bool is_letter(char c) { return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z'); }
constexpr bool is_word_character(char c) { return is_letter(c) || is_digit(c) || c == '_'; }
constexpr bool is_space(char c) { return c == ' ' || (c >= '\t' && c <= '\r'); }

constexpr bool is_one_of(char c, std::string_view characters) {
  return characters.find(c) != kNowhere;
}

// Letters, digits and underscores, not starting with a digit.
bool is_identifier(std::string_view text);

std::string_view trim(std::string_view text);
std::string to_lower(std::string_view text);    // ASCII only.
std::string snake_case(std::string_view name);  // "val_loss" for "valLoss" or "Val/Loss".

// Keeps empty fields, so the result is never empty.
std::vector<std::string_view> split(std::string_view text, char separator);
std::string join(const std::vector<std::string>& parts, std::string_view separator);
std::string some_of(const std::vector<std::string>& items);  // "a, b and 7 more"
std::string replace_all(std::string text, std::string_view from, std::string_view to);

// These take the whole text, in decimal, with an optional sign. `parse_number` also takes a
// fraction, an exponent, "nan" and "inf".
std::optional<int64_t> parse_integer(std::string_view text);
std::optional<double> parse_number(std::string_view text);

// Orders runs of digits by their value: "ckpt-9" comes before "ckpt-10".
bool natural_less(std::string_view a, std::string_view b);

// "1 task", "12,000 tasks". `plural` is for nouns that do not just take an s.
std::string count_of(int64_t count, std::string_view noun, std::string_view plural = {});
std::string with_commas(int64_t number);

// A hint for an unknown name: "did you mean 'x'?" where a candidate is close, and otherwise the
// candidates. Empty if there are none.
std::string suggest(std::string_view name, const std::vector<std::string>& candidates);
bool is_misspelling(std::string_view name, const std::vector<std::string>& candidates);

}  // namespace muster
