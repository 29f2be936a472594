// How a step's tasks meet those of the steps that it needs, follows, picks from or is stopped by.
#pragma once

#include "formats/native/outline.h"

namespace muster::native {

// The metric that `block` names, as "METRIC" or "STEP.METRIC", among those of `steps`. Where a bare
// name is ambiguous, `preferred` wins. `whose` describes the steps for a Mistake.
MetricChoice find_metric(const Block& block, const Description& description,
                         const std::vector<StepIndex>& steps, std::optional<StepIndex> preferred,
                         std::string_view whose);

// Links the last step of `outline`. The earlier steps must be complete.
void link_last_step(const Description& description, Outline& outline, Diagnostics& diagnostics);

// Call once all steps are outlined, since a stop rule may name a later step.
void link_stop_rules(const Description& description, Outline& outline, Diagnostics& diagnostics);

}  // namespace muster::native
