#include "metrics/logs/scalar_log.h"

#include <algorithm>

#include <fmt/core.h>

#include "base/strings.h"
#include "base/unicode.h"

namespace muster::logs {

void ScalarLog::add(std::string_view name, Place place, double value) {
  auto found = entries_.find(name);
  if (found == entries_.end()) {
    if (name.empty()) return;
    if (name.size() > kLongestName || printable(name) != name)
      return damaged("has a name that cannot be shown");
    if (entries_.size() == kMostNames)
      return damaged(fmt::format("has more than {} names", with_commas(kMostNames)));
    // A series may be asked for with its folder in front.
    const bool is_whole = std::ranges::any_of(keeping_->whole, [&](const std::string& wanted) {
      return expression_name(wanted).ends_with(expression_name(name));
    });
    const Series series{place.axis, Tally(is_whole ? Tally::kAll : keeping_->most)};
    found = entries_.emplace(name, Entry{.series = series, .first_value = value}).first;
  }
  Entry& entry = found->second;
  if (entry.series.axis == Axis::kOrder) {
    place.x = std::isnan(entry.latest_x) ? 1 : entry.latest_x + 1;
  } else if (place.axis != entry.series.axis || !std::isfinite(place.x)) {
    place.x = std::isnan(entry.latest_x) ? 0 : entry.latest_x;
  }
  if (std::isnan(entry.first_x)) entry.first_x = place.x;
  entry.greatest_x = std::fmax(entry.greatest_x, place.x);
  entry.latest_x = place.x;
  ++version_;
  const auto cut = cuts_.find(name);
  if (cut == cuts_.end() || place.x < cut->second) entry.series.values.add(value, place.x);
}

void ScalarLog::damaged(const std::string& what) {
  if (damages_++ == 0) first_damage_ = what;
}

void ScalarLog::written_at(double seconds) {
  first_time_ = std::fmin(first_time_, seconds);
  last_time_ = std::fmax(last_time_, seconds);
}

void ScalarLog::clear() {
  ScalarLog empty(*keeping_);
  empty.cuts_ = std::move(cuts_);
  empty.version_ = version_ + 1;
  *this = std::move(empty);
}

bool ScalarLog::cut(const std::string& name, double x) {
  const auto known = cuts_.find(name);
  const double before = known != cuts_.end() ? known->second : INFINITY;
  if (x == before) return false;
  cuts_[name] = x;
  return entries_.at(name).greatest_x >= std::min(x, before);
}

bool ScalarLog::was_written_beside(const ScalarLog& other) const {
  return first_time_ < other.last_time_ && other.first_time_ < last_time_;
}

std::string ScalarLog::damage() const {
  if (damages_ < 2) return first_damage_;
  return fmt::format("{}, and {}", first_damage_, count_of(damages_ - 1, "more fault"));
}

}  // namespace muster::logs
