// Says in plain words what is wrong with a YAML file. Private to this module.
#pragma once

#include <string>
#include <string_view>

#include "text/yaml_events.h"

namespace muster::yaml {

struct Mistake {
  size_t offset = 0;
  size_t length = 1;
  std::string message;
  std::string hint;
};

// Finds the likely cause of `error`, which often lies before the place that libyaml gives.
// `previous` is the last event that took up any of `text`.
Mistake explain(const SyntaxError& error, std::string_view text, const Event& previous);

// A hint that shows `value` in quotes.
std::string advise_quotes(std::string_view value);

}  // namespace muster::yaml
