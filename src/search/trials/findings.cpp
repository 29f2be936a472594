#include "search/trials/findings.h"

#include <algorithm>
#include <map>
#include <set>

#include <fmt/core.h>

#include "base/strings.h"

namespace muster::search {
namespace {

constexpr double kEdgeWidth = 0.05;
constexpr int64_t kFewestWithEdges = 3;  // Of two values, each is at an edge.

double number_or_nan(const std::string& text) {
  const double number = parse_number(text).value_or(NAN);
  return std::isfinite(number) ? number : NAN;
}

// A grid keeps numbers as categories, so that they run in the file's order.
bool are_numbers(const std::vector<std::string>& texts) {
  return std::ranges::none_of(
      texts, [](const std::string& text) { return std::isnan(number_or_nan(text)); });
}

void add_dimension(const Dimension& given, const std::vector<std::string>& texts,
                   Landscape& landscape) {
  Dimension& dimension = landscape.dimensions.emplace_back(given);
  std::vector<std::string>& labels = landscape.labels.emplace_back();
  std::vector<double> values;
  if (!given.is_category() || are_numbers(texts)) {
    std::ranges::transform(texts, std::back_inserter(values), number_or_nan);
  } else {
    const std::set<std::string, decltype(&natural_less)> distinct(texts.begin(), texts.end(),
                                                                  natural_less);
    labels.assign(distinct.begin(), distinct.end());
    for (const std::string& text : texts)
      values.push_back(static_cast<double>(std::ranges::lower_bound(labels, text, natural_less) -
                                           labels.begin()));
  }
  if (given.is_category()) {
    const std::set<double> levels(values.begin(), values.end());
    dimension = {.law = labels.empty() ? Dimension::Law::kLevels : Dimension::Law::kCategory,
                 .levels = {levels.begin(), levels.end()}};
  }
  for (size_t i = 0; i < values.size(); ++i) landscape.trials[i].setting.push_back(values[i]);
}

}  // namespace

Trial as_trial(const Score& score, Goal goal) {
  Trial trial{.loss = goal == Goal::kMin ? score.value : -score.value, .is_stale = score.is_stale};
  switch (score.fate) {
    case Score::Fate::kRunning: trial.fate = Trial::Fate::kRunning; break;
    case Score::Fate::kScored: trial.fate = Trial::Fate::kScored; break;
    case Score::Fate::kCutShort: trial.fate = Trial::Fate::kCutShort; break;
    case Score::Fate::kCancelled: trial.fate = Trial::Fate::kUnknown; break;
    case Score::Fate::kDiverged:
    case Score::Fate::kFailed:
    case Score::Fate::kSilent: trial.fate = Trial::Fate::kFailed; break;
  }
  return trial;
}

std::string text_in_setting(const Params& setting, const std::string& name) {
  if (const auto label = setting.find(name + ".name"); label && label->root() == name)
    return std::string(label->text);
  std::vector<std::string> texts;
  for (const Param& param : setting.all()) {
    if (param.root() == name) texts.emplace_back(param.text);
  }
  return join(texts, ", ");
}

Landscape landscape_of(const Rule& rule, const Study& study) {
  Landscape landscape;
  for (const Study::Entry& entry : study.trials())
    landscape.trials.push_back(as_trial(entry.score, rule.goal));
  for (const SearchedParam& param : rule.params) {
    std::vector<std::string> texts;
    for (const Study::Entry& entry : study.trials())
      texts.push_back(text_in_setting(entry.setting, param.name));
    add_dimension(param.dimension, texts, landscape);
  }
  return landscape;
}

std::vector<std::string> edge_notes(const Rule& rule, const Study& study) {
  std::vector<std::string> notes;
  if (study.best() == nullptr) return notes;
  const Landscape landscape = landscape_of(rule, study);
  for (size_t place = 0; place < rule.params.size(); ++place) {
    const std::string& name = rule.params[place].name;
    const Dimension& dimension = landscape.dimensions[place];
    const std::string text = text_in_setting(study.best()->setting, name);
    const double value = number_or_nan(text);
    const bool has_ends =
        dimension.law == Dimension::Law::kUniform || dimension.law == Dimension::Law::kLevels;
    if (!has_ends || std::isnan(value) || dimension.count().value_or(INT64_MAX) < kFewestWithEdges)
      continue;
    const double low = dimension.value_at(0);
    const double high = dimension.value_at(1);
    const double unit = dimension.unit_of(value);
    // Few parameters can go below zero, and few counts below one.
    const bool is_floor = low == 0 || (low == 1 && dimension.is_discrete());
    const bool is_low = value < low || (!is_floor && (value == low || unit < kEdgeWidth));
    if (!is_low && value < high && unit <= 1 - kEdgeWidth) continue;
    notes.push_back(fmt::format(
        "The best {}, {}, lies {} the {} edge of its range, {:g} to {:g}. A better one may lie {}: "
        "widen the range, and raise 'samples'.",
        name, text, dimension.contains(value) ? "at" : "beyond", is_low ? "lower" : "upper", low,
        high, is_low ? "below" : "above"));
  }
  return notes;
}

}  // namespace muster::search
