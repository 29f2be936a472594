#include "search/trials/seeds.h"

#include <set>

#include "base/strings.h"
#include "text/regex.h"

namespace muster::search {

bool is_seed(std::string_view name, const std::vector<std::string>& values) {
  using Names = std::set<std::string_view>;
  static const Names certain = {"jube_wp_iteration", "muster_copy", "muster_iteration", "repeat",
                                "seed"};
  static const Names counters = {"fold",      "rep", "repetition", "replica",
                                 "replicate", "run", "trial"};
  static const Regex seed(
      R"(^(?!(n|no|num|use|fix|fixed|same)_)(\w+_|rng|rand|random)?seed(_?\d+|_id|_idx|_index|_value)?$|^seeds$)");
  const std::string plain = snake_case(name);
  if (certain.contains(plain)) return true;
  const bool is_counter = counters.contains(plain);
  if (!is_counter && !seed.search(plain, 0)) return false;
  std::set<int64_t> numbers;
  for (const std::string& text : values) {
    const auto number = parse_integer(text);
    if (!number) return false;
    numbers.insert(*number);
  }
  if (!is_counter || numbers.empty()) return !is_counter;
  const int64_t first = *numbers.begin();
  return (first == 0 || first == 1) && *numbers.rbegin() - first < std::ssize(numbers);
}

}  // namespace muster::search
