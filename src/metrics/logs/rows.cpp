#include "metrics/logs/rows.h"

#include <algorithm>
#include <array>
#include <span>

#include "base/strings.h"
#include "model/goal.h"

namespace muster::logs {
namespace {

using Names = std::span<const std::string_view>;

// The first of these that a row has is its counter.
constexpr std::array<std::string_view, 7> kCounters = {
    "global_step", "step", "_step", "iteration", "iter", "time/total_timesteps", "epoch"};
constexpr std::array<std::string_view, 5> kSplits = {"split", "phase", "mode", "stage", "subset"};
constexpr std::array<std::string_view, 4> kNameKeys = {"metric", "name", "tag", "key"};
constexpr std::array<std::string_view, 3> kTimeStamps = {"timestamp", "wall_time", "ts"};

bool is_called(std::string_view name, std::string_view lower) {
  return name.size() == lower.size() && to_lower(name) == lower;
}

bool is_among(std::string_view name, Names names) {
  return std::ranges::any_of(names, [&](std::string_view other) { return is_called(name, other); });
}

const Field* first_of(const Row& row, Names names, bool is_number) {
  for (const std::string_view name : names) {
    for (const Field& field : row) {
      if (is_number == field.number.has_value() && is_called(field.name, name)) return &field;
    }
  }
  return nullptr;
}

std::string_view own_name(const Field& field, const Row& row) {
  const Field* name = is_called(field.name, "value") ? first_of(row, kNameKeys, false) : nullptr;
  return name != nullptr ? name->text : field.name;
}

}  // namespace

void flatten(const std::string& name, const Json& value, Row& row) {
  if (value.kind == Json::Kind::kNumber) row.push_back({name, value.number});
  if (value.kind == Json::Kind::kString) row.push_back({name, std::nullopt, value.text});
  if (name.size() > 1000) return;
  for (size_t i = 0; i < value.keys.size(); ++i)
    flatten(name.empty() ? value.keys[i] : name + "." + value.keys[i], value.items[i], row);
}

std::optional<Row> json_row(std::string_view line) {
  line = trim(line);
  const auto json = line.starts_with('{') ? parse_json(line) : std::nullopt;
  if (!json) return std::nullopt;
  Row row;
  flatten("", *json, row);
  return row;
}

bool is_counter(std::string_view name) { return is_among(name, kCounters); }

bool is_split(std::string_view name) { return is_among(name, kSplits); }

Place place_of(const Row& row) {
  const Field* counter = first_of(row, kCounters, true);
  if (counter == nullptr) return {};
  return {is_called(counter->name, "epoch") ? Axis::kEpoch : Axis::kStep,
          counter->number.value_or(0)};
}

bool names_a_metric(const Row& row) {
  return std::ranges::any_of(
      row, [&](const Field& field) { return field.number && known_goal(own_name(field, row)); });
}

void add_row(const Row& row, Place place, ScalarSink& sink) {
  const Field* counter = first_of(row, kCounters, true);
  const Field* split = first_of(row, kSplits, false);
  // Rows that are counted by their epoch and shown by their step keep it.
  const bool keeps_counter = place.axis != place_of(row).axis;
  for (const Field& field : row) {
    if (!field.number || field.name.starts_with('_') || is_among(field.name, kTimeStamps) ||
        (&field == counter && !keeps_counter)) {
      continue;
    }
    const std::string_view name = own_name(field, row);
    if (split == nullptr || split->text.empty() || is_counter(name)) {
      sink.add(name, place, *field.number);
    } else {
      sink.add(split->text + "/" + std::string(name), place, *field.number);
    }
  }
}

}  // namespace muster::logs
