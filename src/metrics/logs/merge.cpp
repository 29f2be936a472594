#include "metrics/logs/merge.h"

#include <algorithm>
#include <set>

#include "base/strings.h"
#include "metrics/logs/chains.h"
#include "text/json.h"

namespace muster::logs {
namespace {

double first_epoch_in(const Link& link) {
  const auto epoch = link.part->log->entries().find("epoch");
  return epoch != link.part->log->entries().end() ? epoch->second.first_value : NAN;
}

// Whether `later` goes on after `earlier`, though its count has started anew, as a step within the
// epoch does. Where no epoch tells, a log without true steps shows a fresh start by its first
// value.
bool follows_uncounted(const Link& later, const Link& earlier) {
  if (later.part->attempt == earlier.part->attempt || later.entry->first_x > earlier.entry->first_x)
    return false;
  const double epochs_on = first_epoch_in(later) - first_epoch_in(earlier);
  if (!std::isnan(epochs_on)) return epochs_on >= 1;
  const Axis axis = later.entry->series.axis;
  return (axis == Axis::kOrder || axis == Axis::kCall) && later.part->resumes &&
         later.entry->first_value != earlier.entry->first_value;
}

// The x from which the rest of `chain` replaces the link at `place`.
double cut_for(const Chain& chain, size_t place) {
  const Link& link = chain.links[place];
  double cut = INFINITY;
  for (const Link& later : std::span(chain.links).subspan(place + 1)) {
    if (later.entry->series.axis != link.entry->series.axis) return -HUGE_VAL;
    if (!follows_uncounted(later, link)) cut = std::min(cut, later.entry->first_x);
  }
  return cut;
}

// The step from which later event files in the folder of `part` have declared it void.
double restart_after(const LogPart& part, std::span<const LogPart> parts) {
  double step = INFINITY;
  for (const LogPart& later : parts.subspan(&part - parts.data() + 1)) {
    if (later.format == part.format && later.run == part.run &&
        !later.log->was_written_beside(*part.log))
      step = std::min(step, later.log->restart());
  }
  return step;
}

Series joined_series(const Chain& chain) {
  Series series{chain.links.back().entry->series.axis, Tally(Tally::kAll)};
  double end = -HUGE_VAL;
  for (const Link& link : chain.links) {
    const ScalarLog::Entry& entry = *link.entry;
    if (entry.series.values.count() == 0) continue;
    const double shift = entry.first_x <= end ? end + 1 - entry.first_x : 0;
    series.values.append(entry.series.values, shift);
    end = std::ranges::max(series.values.xs());
  }
  return series;
}

// Whether the shorter series could be the start of the longer, but for rounding.
bool are_one_series(const Tally& shorter, const Tally& longer) {
  const auto is_near = [](double a, double b) {
    return a == b || (std::isnan(a) && std::isnan(b)) ||
           std::abs(a - b) <= 1e-3 * std::abs(a) + 5e-5;
  };
  if (!is_near(shorter.kept().front(), longer.kept().front())) return false;
  const double last = shorter.reduce(Reduce::kLast).value_or(NAN);
  if (longer.count() == shorter.count())
    return is_near(last, longer.reduce(Reduce::kLast).value_or(NAN));
  if (longer.stride() == 1) return is_near(last, longer.kept()[shorter.count() - 1]);
  return longer.xs().back() > shorter.xs().back();
}

size_t digits_in(const Tally& values) {
  size_t digits = 0;
  for (const Reduce how : {Reduce::kFirst, Reduce::kLast, Reduce::kMin, Reduce::kMax})
    digits += json_number(values.reduce(how).value_or(0)).size();
  return digits;
}

}  // namespace

std::vector<size_t> cut_replaced(std::span<const LogPart> parts) {
  std::set<size_t> outdated;
  if (parts.size() < 2) return {};
  for (const Chain& chain : chains_of(parts)) {
    for (size_t place = 0; place < chain.links.size(); ++place) {
      const LogPart& part = *chain.links[place].part;
      if (part.log->cut(chain.name, std::min(cut_for(chain, place), restart_after(part, parts))))
        outdated.insert(&part - parts.data());
    }
  }
  return {outdated.begin(), outdated.end()};
}

MergedLogs::MergedLogs(std::span<const LogPart> parts) {
  for (const Chain& chain : chains_of(parts)) {
    const Series* series = chain.links.size() == 1 ? &chain.links.front().entry->series
                                                   : &joined_.emplace_back(joined_series(chain));
    if (series->values.count() == 0) continue;
    const std::string name = chain.label.empty() ? chain.name : chain.label + "/" + chain.name;
    offer(name, series);
    const std::string& run = chain.links.back().part->run;
    aliases_.emplace(run.substr(run.rfind('/') + 1) + "/" + chain.name, name);
  }
}

// Formats come in their order, so that `series` wins only by being the same with more to it.
void MergedLogs::offer(const std::string& name, const Series* series) {
  const auto [place, is_new] = series_.emplace(name, series);
  if (is_new) return;
  const Series* known = place->second;
  const bool is_longer = series->values.count() > known->values.count();
  const Series& longer = is_longer ? *series : *known;
  const Series& shorter = is_longer ? *known : *series;
  if (!are_one_series(shorter.values, longer.values)) return;
  const Series& exact = digits_in(series->values) > digits_in(known->values) ? *series : *known;
  place->second = longer.values.count() == exact.values.count() ? &exact : &longer;
  if (place->second == &exact || longer.axis != exact.axis || longer.values.stride() > 1) return;
  // The exact log lags, or lost its tail when the task was stopped.
  Series& completed = joined_.emplace_back(exact);
  for (size_t i = exact.values.count(); i < longer.values.count(); ++i)
    completed.values.add(longer.values.kept()[i], longer.values.xs()[i]);
  place->second = &completed;
}

const Series* MergedLogs::find(std::string_view name) const {
  if (const auto alias = aliases_.find(name); alias != aliases_.end() && !series_.contains(name))
    name = alias->second;
  if (const auto found = series_.find(name); found != series_.end()) return found->second;
  const auto is_meant = [&](const auto& entry) { return expression_name(entry.first) == name; };
  return std::ranges::count_if(series_, is_meant) == 1
             ? std::ranges::find_if(series_, is_meant)->second
             : nullptr;
}

}  // namespace muster::logs
