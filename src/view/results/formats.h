// Results for programs, with numbers in full.
#pragma once

#include <string>

#include "text/json.h"
#include "view/results/results.h"

namespace muster {

std::string csv_text(const Results& results, const Places& columns);
std::string json_text(const Results& results, const Places& columns);

std::string csv_cell(const ResultValue& value);
void write_value(JsonWriter& json, const ResultValue& value);

// JSON has no numbers for "nan", "inf" and "-inf", so these are strings.
void write_measurement(JsonWriter& json, double value);

}  // namespace muster
