// Results for programs, with numbers in full.
#pragma once

#include <string>

#include "text/json.h"
#include "view/results/results.h"
#include "view/text/output.h"

namespace muster {

void write_csv(const Results& results, const Places& columns, Output& output);
void write_json(const Results& results, const Places& columns, Output& output);

std::string csv_cell(const ResultValue& value);
void write_value(JsonWriter& json, const ResultValue& value);

// JSON has no numbers for "nan", "inf" and "-inf", so these are strings.
void write_measurement(JsonWriter& json, double value);

}  // namespace muster
