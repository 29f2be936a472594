// The parts of a line in logs whose layout is a tool's own. Private to this module.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "formats/gpu_logs/columns.h"

namespace muster::gpu_logs {

using Words = std::vector<std::string_view>;

Words split_words(std::string_view line, std::string_view separators = " \t");

std::optional<int> parse_gpu_index(std::string_view text);
std::optional<int> parse_card_name(std::string_view text);  // rocm-smi's "card3".

// Like parse_cell(), but the error does not suggest --columns, which only serves tables.
double parse_field(const Column& column, std::string_view text);

// Keeps the first name in `known`, and throws Error for a different one.
void require_same_host(std::string& known, std::string_view name);

}  // namespace muster::gpu_logs
