// The settings that say how a task is run and read: resources, limits and metrics.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "formats/native/description.h"
#include "model/campaign.h"

namespace muster::native {

// Parses `value`, the rendered `text`, as a whole number. Throws Mistake.
int64_t read_count(const Text& text, std::string_view value, std::string_view key, int64_t least,
                   int64_t most);

std::optional<bool> parse_switch(std::string_view value);

// The keys of StepSpec::kind_settings.
std::vector<std::string> kind_setting_names();

// Reports what is wrong with the settings and metrics that have no holes.
void check_constant_settings(const StepSpec& step, Diagnostics& diagnostics);

// For a step that has `memory`. Throws Mistake.
Bytes memory_of_attempt(const StepSpec& step, const python::Scope& params, uint32_t attempt);

// Finds the kinds of one step's tasks.
class KindMaker {
 public:
  // `goals` are those of the metrics that some rule names.
  KindMaker(const StepSpec& spec, StepIndex step, std::map<std::string, Goal> goals);

  void let_save(const SaveProtocol& protocol) { saves_ = protocol; }

  // `bindings` has at least `params`. Throws Mistake.
  KindIndex kind_for(Campaign& campaign, const python::Scope& bindings, const Params& params);

 private:
  const StepSpec& spec_;
  StepIndex step_;
  std::map<std::string, Goal> goals_;
  std::optional<SaveProtocol> saves_;
  std::vector<const Text*> varying_;
  std::map<std::vector<std::string>, KindIndex> known_;  // By the rendered values of `varying_`.
};

}  // namespace muster::native
