// How results are to be shown: the command line's options over the campaign's `results`.
#pragma once

#include <functional>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace muster {

// A key is the name of an option without its dashes, such as "group-by".
class ResultOptions {
 public:
  using Values = std::vector<std::string>;

  // Each default is "KEY=VALUE". A key that has values already keeps them.
  void add_defaults(const Values& defaults);
  // Values that name what they are for, as in "speed=n/seconds", add to the defaults. Other values
  // replace the defaults.
  void give(const std::string& key, const Values& values);

  bool has(std::string_view key) const { return values_.contains(key); }
  // Whether the user gave `value`. A default that names what no task has is merely passed over.
  bool is_given(std::string_view key, std::string_view value) const;
  ResultOptions as_defaults() const;
  // False only if the user gave nothing, and no default has `name` in it.
  bool may_name(std::string_view name) const;

  Values all(std::string_view key) const;   // The key's values that are not empty.
  Values list(std::string_view key) const;  // Like all(), split at commas outside brackets.
  std::optional<std::string> last(std::string_view key) const;

 private:
  std::map<std::string, Values, std::less<>> values_;
  std::map<std::string, Values, std::less<>> given_;
};

// Splits "NAME=TEXT". Gives nothing for other text, such as "a == b".
std::optional<std::pair<std::string, std::string>> split_assignment(std::string_view text);

}  // namespace muster
