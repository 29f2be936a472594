// Turns a checked description into tasks and gates: most at once, and those of checkpoints and
// trials as they come.
#pragma once

#include <functional>
#include <unordered_set>
#include <vector>

#include "formats/native/description.h"
#include "formats/native/kinds.h"
#include "formats/native/linker.h"
#include "formats/native/outline.h"
#include "formats/native/points.h"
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

  // These go by the trial whose values have been pinned in space(), and throw Mistake.
  std::vector<Membership> grow_trial(Campaign& campaign, int64_t number);  // Adds all or nothing.
  void try_out_trial(Campaign& campaign);  // Adds only the kinds that its tasks would have.
  bool would_make(StepIndex step, const std::set<Key>& identities);  // A task with any of these.

  void finish(Campaign& campaign, Diagnostics& diagnostics);  // After expand(), and the try-outs.

  const Expansion& expansion() const { return expansion_; }
  Space& space() { return space_; }
  Params pack(const Bindings& bindings, const NameSet& names, StepIndex step);

 private:
  using VisitPoint = std::function<void(const Bindings& bindings, Params params)>;

  const StepSpec& spec(StepIndex step) const { return description_.steps[step]; }
  void bind_constants();
  void prepare_draws(Diagnostics& diagnostics);
  void check_size();
  SourceSpan widest_of(const ParamList& params, SourceSpan span);

  void describe_step(StepIndex index, Step& step);
  bool is_searched(StepIndex step) const { return !outline_.steps[step].drawn.empty(); }
  void for_each_task(StepIndex step, Campaign& campaign, const std::function<void(Task)>& visit);
  void make_tasks(StepIndex step, Campaign& campaign);
  void for_each_follower_point(StepIndex step, const Params& inherited, const std::string& file,
                               const VisitPoint& visit);
  void expect_kind(StepIndex step, Campaign& campaign);
  void warn_of_gaps(const Campaign& campaign, Diagnostics& diagnostics) const;

  const Description& description_;
  const Outline& outline_;
  Diagnostics warnings_;  // The warnings of space_.
  Space space_;
  Linker linker_;
  std::vector<KindMaker> kinds_;  // By step.
  std::vector<Points> points_;    // By step.
  std::unordered_set<Key> made_;  // The identities of tasks that other draws might give again.
  Expansion expansion_;
};

}  // namespace muster::native
