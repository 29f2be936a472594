// Which end of a metric is the good one.
#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace muster {

enum class Goal { kMin, kMax };

std::string_view name_of(Goal goal);  // "min" or "max"

// NaN is worse than any number.
bool is_better(double value, double other, Goal goal);

// By the unit, where that is a rate or a time, or else by the usual names of the field:
// "top1_accuracy" is to be high, "mape" low. Nothing where either leaves any doubt.
std::optional<Goal> known_goal(std::string_view name, std::string_view unit = {});

}  // namespace muster
