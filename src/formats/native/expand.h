// Turns a checked description into tasks and gates: most at once, and a follower's as they come.
#pragma once

#include <functional>
#include <vector>

#include "formats/native/description.h"
#include "formats/native/kinds.h"
#include "formats/native/linker.h"
#include "formats/native/outline.h"
#include "formats/native/space.h"
#include "model/campaign.h"

namespace muster::native {

// What the commands of the tasks need besides their parameters.
struct Expansion {
  Bindings constants;
  Composites composites;
};

class Expander {
 public:
  // The description and its outline must outlive the expander.
  Expander(const Description& description, const Outline& outline, const std::string& home);

  // Call once. `campaign` is incomplete if errors are reported.
  void expand(Campaign& campaign, Diagnostics& diagnostics);

  // Adds a checkpoint's tasks. Throws Mistake, and has then added nothing.
  std::vector<Membership> grow(Campaign& campaign, CheckpointIndex index);

  const Expansion& expansion() const { return expansion_; }

 private:
  using VisitPoint = std::function<void(const Bindings& bindings, Params params)>;

  const StepSpec& spec(StepIndex step) const { return description_.steps[step]; }
  void bind_constants();
  ParamList walked_for(StepIndex step) const;
  ParamList own_params(StepIndex step) const;
  void check_size();
  SourceSpan widest_of(const ParamList& params, SourceSpan span);

  void describe_step(StepIndex index, Step& step);
  void make_tasks(StepIndex step, Campaign& campaign);
  void for_each_follower_point(StepIndex step, const Params& inherited, const std::string& file,
                               const VisitPoint& visit);
  void expect_kind(StepIndex step, Campaign& campaign);
  void warn_of_gaps(const Campaign& campaign, Diagnostics& diagnostics) const;
  Params pack(const Bindings& bindings, const NameSet& names, StepIndex step);

  const Description& description_;
  const Outline& outline_;
  Diagnostics warnings_;  // The warnings of space_.
  Space space_;
  Linker linker_;
  std::vector<KindMaker> kinds_;
  Expansion expansion_;
};

}  // namespace muster::native
