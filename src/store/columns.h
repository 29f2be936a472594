// The columns that are not plain numbers or text. Most hold JSON, so that people can query them
// with SQLite's JSON functions.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "model/task_record.h"

namespace muster::columns {

std::string encode(const Params& params);  // For people only: it is never read back.
std::string encode(const std::vector<std::string>& texts);
std::string encode(const Usage& usage);
std::string encode(const Variables& variables);
std::string encode(const Allocation& allocation);
std::string encode(const std::vector<MetricSpec>& metrics);
std::string encode(const std::vector<MetricValue>& values);

std::string_view encode(CheckpointRecord::Fate fate);

CheckpointRecord::Fate decode_fate(std::string_view text);
Usage decode_usage(std::string_view json);
std::vector<std::string> decode_texts(std::string_view json);
Variables decode_variables(std::string_view json);
Allocation decode_allocation(std::string_view json);
std::vector<MetricSpec> decode_metric_specs(std::string_view json);
// The digest of these specs as format 1 stored it with the metrics' values, and as it is today.
std::pair<uint64_t, uint64_t> digests_of_metric_specs(std::string_view json);
std::vector<MetricValue> decode_metric_values(std::string_view json);

}  // namespace muster::columns
