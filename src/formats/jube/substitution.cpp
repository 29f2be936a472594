#include "formats/jube/substitution.h"

#include <fmt/core.h>

#include "base/errors.h"
#include "base/strings.h"
#include "os/path.h"
#include "os/process.h"

namespace muster::jube {
namespace {

constexpr int kMostPasses = 8;
constexpr size_t kLongestText = 10'000'000;

struct Reference {
  std::string_view name;  // Empty if the dollar sign starts no reference.
  size_t length = 1;
};

// `text` starts with a dollar sign.
Reference reference_at(std::string_view text) {
  if (text.starts_with("$$")) return {.length = 2};
  const size_t begin = text.starts_with("${") ? 2 : 1;
  size_t end = begin;
  while (end < text.size() && is_word_character(text[end])) ++end;
  const std::string_view name = text.substr(begin, end - begin);
  if (!is_identifier(name)) return {};
  if (begin == 1) return {name, end};
  return text.substr(end).starts_with('}') ? Reference{name, end + 1} : Reference();
}

// A value that ends in a lone dollar sign must not make a reference of the text after it.
void append_value(std::string& out, std::string_view value) {
  out += value;
  const size_t dollars = value.size() - (value.find_last_not_of('$') + 1);
  if (dollars % 2 == 1) out += '$';
}

std::string one_pass(std::string_view text, const Lookup& lookup) {
  std::string out;
  for (size_t at = text.find('$'); at != std::string_view::npos; at = text.find('$')) {
    const Reference reference = reference_at(text.substr(at));
    const auto value = reference.name.empty() ? std::nullopt : lookup(reference.name);
    out += text.substr(0, value ? at : at + reference.length);
    if (value) append_value(out, *value);
    text.remove_prefix(at + reference.length);
    if (out.size() > kLongestText) {
      throw Error(fmt::format("the text grows beyond {} bytes", with_commas(kLongestText)),
                  "look for parameters that repeat each other many times");
    }
  }
  return out.append(text);
}

}  // namespace

std::string substitute(std::string_view text, const Lookup& lookup) {
  std::string result(text);
  for (int pass = 0; pass < kMostPasses && result.find('$') != std::string::npos; ++pass) {
    std::string next = one_pass(result, lookup);
    if (next == result) break;
    result = std::move(next);
  }
  return result;
}

std::string fill_in(std::string_view text, const Lookup& lookup) {
  return unescape(substitute(text, lookup));
}

std::vector<std::string> names_in(std::string_view text) {
  std::vector<std::string> names;
  for (size_t at = text.find('$'); at != std::string_view::npos; at = text.find('$', at)) {
    const Reference reference = reference_at(text.substr(at));
    if (!reference.name.empty()) names.emplace_back(reference.name);
    at += reference.length;
  }
  return names;
}

std::string escape(std::string_view text) { return replace_all(std::string(text), "$", "$$"); }
std::string unescape(std::string_view text) { return replace_all(std::string(text), "$$", "$"); }

std::string expand_path(std::string_view path) {
  return os::expand_home(one_pass(
      path, [](std::string_view name) { return os::variable(std::string(name).c_str()); }));
}

}  // namespace muster::jube
