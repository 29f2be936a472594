#include "view/results/options.h"

#include <algorithm>

#include "base/strings.h"

namespace muster {
namespace {

using Values = ResultOptions::Values;

bool adds_up(std::string_view key) { return key == "derive" || key == "unit" || key == "goal"; }

void split_into(std::string_view text, Values& items) {
  int depth = 0;
  size_t start = 0;
  for (size_t at = 0; at <= text.size(); ++at) {
    const char c = at < text.size() ? text[at] : ',';
    if (c == '(' || c == '[') ++depth;
    if (c == ')' || c == ']') --depth;
    if (c != ',' || (depth > 0 && at < text.size())) continue;
    const std::string_view item = trim(text.substr(start, at - start));
    if (!item.empty()) items.emplace_back(item);
    start = at + 1;
  }
}

}  // namespace

void ResultOptions::add_defaults(const Values& defaults) {
  std::map<std::string, Values> added;
  for (const std::string& text : defaults) {
    const size_t equals = text.find('=');
    added[text.substr(0, equals)].push_back(text.substr(equals + 1));
  }
  for (const auto& [key, values] : added) {
    if (has(key) && !adds_up(key)) continue;
    Values& present = values_[key];
    present.insert(present.begin(), values.begin(), values.end());
  }
}

void ResultOptions::give(const std::string& key, const Values& values) {
  Values& present = values_[key];
  if (!adds_up(key)) present.clear();
  present.insert(present.end(), values.begin(), values.end());
  given_[key] = values;
  for (const std::string& value : values) split_into(value, given_[key]);
}

bool ResultOptions::is_given(std::string_view key, std::string_view value) const {
  const auto found = given_.find(key);
  return found != given_.end() && std::ranges::count(found->second, value) > 0;
}

bool ResultOptions::may_name(std::string_view name) const {
  const auto has_it = [&](const std::string& value) {
    return value.find(name) != std::string::npos;
  };
  return !given_.empty() || std::ranges::any_of(values_, [&](const auto& option) {
    return std::ranges::any_of(option.second, has_it);
  });
}

ResultOptions ResultOptions::as_defaults() const {
  ResultOptions options;
  options.values_ = values_;
  return options;
}

Values ResultOptions::all(std::string_view key) const {
  const auto found = values_.find(key);
  Values values = found != values_.end() ? found->second : Values();
  std::erase(values, "");
  return values;
}

Values ResultOptions::list(std::string_view key) const {
  Values items;
  for (const std::string& value : all(key)) split_into(value, items);
  return items;
}

std::optional<std::string> ResultOptions::last(std::string_view key) const {
  const Values values = all(key);
  return values.empty() ? std::nullopt : std::optional(values.back());
}

std::optional<std::pair<std::string, std::string>> split_assignment(std::string_view text) {
  const size_t equals = text.find('=');
  if (equals == std::string_view::npos || text.substr(equals).starts_with("=="))
    return std::nullopt;
  const std::string_view name = trim(text.substr(0, equals));
  if (name.empty() || name.find_first_of("<>!('\"") != std::string_view::npos) return std::nullopt;
  return std::pair(std::string(name), std::string(trim(text.substr(equals + 1))));
}

}  // namespace muster
