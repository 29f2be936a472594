#include "engine/draft.h"

#include <algorithm>

#include "base/secrets.h"
#include "base/strings.h"
#include "engine/plan/review.h"
#include "engine/plan/search_limits.h"

namespace muster {
namespace {

// A parameter that looks like a secret key is masked in tables. A `token` that is a word is not.
void remember_secrets_in(const Params& params) {
  constexpr size_t kShortestKey = 16;
  for (const Param& param : params.all()) {
    if (param.text.size() >= kShortestKey && param.text.find_first_of(" /") == kNowhere &&
        std::ranges::any_of(param.text, is_digit) && !parse_number(param.text) &&
        is_sure_secret_name(param.name)) {
      remember_secret(snake_case(param.name), std::string(param.text));
    }
  }
}

Campaign expand(TaskSource& source, const RunFolder& folder, Diagnostics& diagnostics) {
  diagnostics.throw_if_errors();
  Campaign campaign = source.expand(folder.path(), diagnostics);
  diagnostics.throw_if_errors();
  campaign.run_dir = folder.path();
  for (const Task& task : campaign.tasks) remember_secrets_in(task.params);
  for (const Step& step : campaign.steps) remember_secrets_in(step.expected_params);
  return campaign;
}

History history_of(OpenRun& run) {
  return {.for_each =
              [&run](const VisitRecord& visit) {
                run.store().for_each_task(Store::Detail::kProgress, visit);
              },
          .load = [&run](TaskId id) { return run.store().task(id); },
          .unreported_failures = run.unreported_failures(),
          .checkpoints = run.store().checkpoints()};
}

}  // namespace

Draft::Draft(TaskSource& from, const RunFolder& folder, Diagnostics& diagnostics)
    : source(from),
      campaign(expand(source, folder, diagnostics)),
      checkpoints(campaign, source),
      searches(campaign, source) {}

void Draft::make_plan(OpenRun* run, const LaunchOptions& options, RunObserver& observer,
                      Diagnostics& diagnostics) {
  if (run != nullptr) earlier = run->store().run();
  const History history = run != nullptr ? history_of(*run) : History();
  searches.restore(history.for_each);
  if (may_draw_trials(searches.rule(), options)) searches.draw_ahead();
  began = os::wall_clock();
  code_ = std::make_unique<CodeGuard>(campaign, source, earlier,
                                      run != nullptr ? run->store().last_end() : Timestamp(),
                                      observer, diagnostics);
  if (run != nullptr && !earlier.name.empty() && earlier.home.empty())
    presume_code(run->store(), code_->versions());
  plan = muster::make_plan(campaign, source, checkpoints, searches, *code_, history, options, false,
                           diagnostics);
  diagnostics.throw_if_errors();
}

}  // namespace muster
