// `$name` and `${name}`.
// Parameters keep their values "escaped", with `$$` for a dollar sign that is only text. So such a
// sign can pass through any number of other parameters, while an unknown `$name` can still be
// filled in by a later step.
#pragma once

#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace muster::jube {

// Gives the escaped value of a name, or nothing to leave the reference as it is.
using Lookup = std::function<std::optional<std::string>(std::string_view name)>;

// Fills names into escaped text, and gives escaped text. Passes repeat, so `${n$i}` works.
std::string substitute(std::string_view text, const Lookup& lookup);

// The text as a command gets it.
std::string fill_in(std::string_view text, const Lookup& lookup);

std::vector<std::string> names_in(std::string_view text);
std::string escape(std::string_view text);
std::string unescape(std::string_view text);

// `path` with environment variables and a leading `~` filled in.
std::string expand_path(std::string_view path);

}  // namespace muster::jube
