// What a campaign's `search` asks for.
#pragma once

#include <cstdint>
#include <optional>
#include <set>
#include <span>
#include <string>
#include <vector>

#include "model/goal.h"
#include "model/params.h"
#include "search/dimension.h"

namespace muster::search {

struct SearchedParam {
  std::string name;
  Dimension dimension;
};

struct Rule {
  enum class Method : uint8_t { kLearn, kRandom, kGrid };

  Method method = Method::kLearn;
  std::string metric;  // Empty if there is none, which takes another method than kLearn.
  Goal goal = Goal::kMin;
  std::optional<double> target;
  int64_t samples = 0;  // Trials in each search.
  std::optional<int> parallel;
  uint64_t seed = 0;

  std::vector<SearchedParam> params;
  std::vector<std::string> split_by;  // Each combination of these lists has a search of its own.
  std::vector<std::string> repeats;   // The lists that tell one trial's writers apart.

  // The steps whose tasks belong to one trial and lead to its metric, which the last of them has.
  std::vector<std::string> steps;
  std::string writer;  // If the last step is a follower: the step at the head of what it follows.

  // The searches that have no setting left, by key_of(). The launches keep this up to date.
  std::set<Key> used_up;

  // Whether the results have a say in which trials there will be.
  bool awaits_results() const { return method == Method::kLearn || target; }

  // These take the parameters of a trial's task.
  Params split_of(const Params& task) const;
  Params setting_of(const Params& task) const;
  std::optional<Key> seed_of(const Params& task) const;  // What tells it from the trial's others.
  Key key_of(const Params& task) const { return projection(task, split_by); }
};

// As lines of text, for a run's record. No lines decode to no rule.
std::vector<std::string> encode(const Rule& rule);
std::optional<Rule> decode_rule(std::span<const std::string> lines);

std::optional<int64_t> trial_number_in(const Params& task);

}  // namespace muster::search
