// Results that a test writes down, without a run.
#pragma once

#include <string>
#include <utility>
#include <vector>

#include "base/strings.h"
#include "view/results/options.h"
#include "view/results/results.h"

namespace muster {

using Texts = std::vector<std::string>;

// Adds a task of the step "main". `params` is as in "lr=0.1 seed=2"; a name that starts with '_' is
// that of a constant, without the mark.
inline ResultRow& add_task(Results& results, std::string_view params, double loss,
                           State state = State::kDone) {
  TaskRecord record{.id = static_cast<TaskId>(results.rows.size() + 1), .step = "main"};
  for (std::string_view word : split(params, ' ')) {
    const bool is_constant = word.starts_with('_');
    word.remove_prefix(is_constant ? 1 : 0);
    record.params.add({.name = word.substr(0, word.find('=')),
                       .text = word.substr(word.find('=') + 1),
                       .role = is_constant ? Param::Role::kDerived : Param::Role::kVaried});
  }
  record.progress.state = state;
  record.metrics = MetricValues{.found = {{"loss", loss}}};
  return results.add({record, {.metrics = {{.name = "loss"}}}, ""});
}

inline Results tasks_with(const std::vector<std::pair<std::string, double>>& tasks) {
  Results results;
  for (const auto& [params, loss] : tasks) add_task(results, params, loss);
  return results;
}

// Each is as in "group-by=lr".
inline ResultOptions given(const Texts& options) {
  ResultOptions all;
  for (const std::string& option : options)
    all.give(option.substr(0, option.find('=')), {option.substr(option.find('=') + 1)});
  return all;
}

inline Texts texts_of(const Results& results, std::string_view column) {
  Texts texts;
  for (const ResultRow& row : results.rows)
    texts.push_back(text_in(row[results.find(column).at(0)]));
  return texts;
}

}  // namespace muster
