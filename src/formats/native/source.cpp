#include "formats/native/source.h"

#include <algorithm>
#include <cerrno>
#include <cstring>

#include "base/strings.h"
#include "formats/native/check_names.h"
#include "formats/native/check_references.h"
#include "formats/native/checkpoint_place.h"
#include "formats/native/commands.h"
#include "formats/native/kinds.h"
#include "formats/native/needed_tasks.h"
#include "formats/native/novelty.h"
#include "formats/native/ordering.h"
#include "formats/native/read_description.h"
#include "formats/native/read_results.h"
#include "formats/native/trials.h"
#include "os/file.h"
#include "os/path.h"
#include "text/encoding.h"

namespace muster::native {
namespace {

constexpr size_t kLargestFile = 16 << 20;
constexpr size_t kMostNames = 1000;  // Of steps, and of the parameters in one place.

class NativeSource : public TaskSource, public FollowerSource {
 public:
  struct Location {
    std::string home;
    std::string name;
    std::vector<std::string> files;
  };

  NativeSource(const yaml::Node& root, Location location, Diagnostics& diagnostics)
      : location_(std::move(location)),
        description_(read_description(root, location_.home, diagnostics)) {
    refuse_absurd_size(root.span);
    check_names(description_, diagnostics);
    put_in_order(description_, diagnostics);
    outline_ = make_outline(description_, diagnostics);
    match_column_case(description_);
    check_references(description_, outline_, diagnostics);
    for (const StepSpec& step : description_.steps) check_quoting(step, diagnostics);
    check_constant_params(diagnostics);
    attempt(diagnostics, [&] { choose_name(); });
  }

  const std::string& name() const override { return location_.name; }
  const std::string& home() const override { return location_.home; }

  Campaign expand(const std::string&, Diagnostics& diagnostics) override {
    Campaign campaign;
    campaign.name = name();
    campaign.home = home();
    campaign.results = description_.results;
    std::ranges::move(listed_orders(description_), std::back_inserter(campaign.results));
    expander_ = std::make_unique<Expander>(description_, outline_, home());
    expander_->expand(campaign, diagnostics);
    if (outline_.search && !diagnostics.has_errors()) {
      attempt(diagnostics, [&] {
        trials_ = std::make_unique<Trials>(description_, outline_, *expander_, campaign);
      });
    }
    expander_->finish(campaign, diagnostics);
    note_omissions(campaign);
    campaign.own_files = location_.files;
    campaign.own_files.insert(campaign.own_files.end(), description_.tables.begin(),
                              description_.tables.end());
    campaign.depends_on_other_files = depends_on_other_files();
    if (!diagnostics.has_errors())
      attempt(diagnostics, [&] { campaign.snapshot_rules = snapshot_rules(); });
    return campaign;
  }

  Command preview(const Campaign& campaign, const Task& task, Diagnostics& diagnostics) override {
    try {
      return make_command(context(campaign), task, nullptr);
    } catch (const Mistake& mistake) {
      mistake.report(diagnostics, task.params == Params() ? "" : campaign.label_of(task));
      return {};
    }
  }

  std::function<bool(const Task&)> novelty_check(const Campaign& campaign) override {
    return [&campaign, novelty = Novelty(description_, outline_)](const Task& task) mutable {
      return novelty.is_novel(campaign, task);
    };
  }

  Command resolve(const Campaign& campaign, const Task& task, const Launch& launch) override {
    return make_command(context(campaign), task, &launch);
  }

  Bytes memory_for(const Campaign& campaign, const Task& task, uint32_t attempt) override {
    const Context all = context(campaign);
    return memory_of_attempt(description_.steps[campaign.kind_of(task).step],
                             TaskScope(all, task, nullptr), attempt);
  }

  std::map<GateIndex, std::vector<TaskIndex>> picked_tasks(const Campaign& campaign,
                                                           const Task& task,
                                                           const Launch& launch) override {
    const StepOutline& step = outline_.steps[campaign.kind_of(task).step];
    if (!step.pick) return {};
    const auto lists = open_ended_tasks(campaign, outline_, task, launch);
    std::map<GateIndex, std::vector<TaskIndex>> picked;
    for (size_t link = 0; link < lists.size(); ++link) {
      if (step.links[link].narrowed) picked[task.gates[link]] = lists[link];
    }
    return picked;
  }

  search::TrialSource* trials() override { return trials_.get(); }
  FollowerSource* followers() override { return this; }

  CheckpointPlace checkpoint_place(const Campaign& campaign, StepIndex follower,
                                   TaskIndex writer) override {
    return make_checkpoint_place(context(campaign), follower, writer);
  }

  std::vector<Membership> grow(Campaign& campaign, CheckpointIndex checkpoint) override {
    return expander_->grow(campaign, checkpoint);
  }

 private:
  void note_omissions(Campaign& campaign) const {
    for (StepIndex index = 0; index < campaign.steps.size(); ++index) {
      const StepSpec& spec = description_.steps[index];
      const auto has = [&](const char* key) { return spec.setting_spans.contains(key); };
      const auto names_cards = [](const auto& variable) {
        return variable.first == "CUDA_VISIBLE_DEVICES";
      };
      Step& step = campaign.steps[index];
      step.threads = has("cpus") ? Threads::kReserved : Threads::kShare;
      if (!has("gpus") && !has("gpu_memory") && std::ranges::none_of(spec.env, names_cards))
        step.gpu_wish = GpuWish::kOmitted;
    }
  }

  std::vector<SnapshotRule> snapshot_rules() const {
    std::vector<SnapshotRule> rules;
    for (const StepSpec& step : description_.steps) {
      SnapshotRule& rule = rules.emplace_back(SnapshotRule{step.code_use});
      if (!step.snapshot) continue;
      auto& globs = rule.globs.emplace();
      for (const Text& glob : *step.snapshot)
        globs.push_back(glob.render(expander_->expansion().constants));
    }
    return rules;
  }

  bool depends_on_other_files() const {
    return std::ranges::any_of(description_.steps,
                               [](const StepSpec& step) { return !step.inputs.empty(); }) ||
           std::ranges::any_of(description_.all_params(), [](const ParamSpec* param) {
             return param->form == ParamSpec::Form::kGlob;
           });
  }

  Context context(const Campaign& campaign) const {
    return {description_, outline_, expander_->expansion(), campaign};
  }

  // The checks take quadratic time in these numbers, and the expansion recurses over parameters.
  void refuse_absurd_size(const SourceSpan& span) const {
    size_t most = std::max(description_.steps.size(), description_.params.size());
    for (const StepSpec& step : description_.steps) most = std::max(most, step.params.size());
    if (most <= kMostNames) return;
    Diagnostics diagnostics;
    diagnostics
        .error({span.file, span.offset, 1}, "there are more than {} steps or parameters",
               with_commas(kMostNames))
        .hint("one step with a list of values can do the work of many");
    diagnostics.throw_if_errors();
  }

  // So that a glob without matches is reported along with the file's other mistakes.
  void check_constant_params(Diagnostics& diagnostics) const {
    Space space(home(), diagnostics);
    for (const ParamSpec* param : description_.all_params()) {
      if (!param->uses.empty() || param->form == ParamSpec::Form::kBroken) continue;
      attempt(diagnostics, [&] { space.constant_choices(*param); });
    }
  }

  void choose_name() {
    if (!description_.name) return;
    Bindings fixed;
    for (const ParamSpec& param : description_.params) {
      if (param.form != ParamSpec::Form::kFixed) continue;
      fixed.bind(param.name, param.values.front().evaluate(fixed), Param::Role::kFixed);
    }
    std::string name = description_.name->render(fixed);
    if (trim(name).empty()) {
      throw Mistake(description_.name->span(), "the name is empty",
                    "leave it out to use the file's");
    }
    location_.name = std::move(name);
  }

  Location location_;
  Description description_;
  Outline outline_;
  std::unique_ptr<Expander> expander_;
  std::unique_ptr<Trials> trials_;
};

// A campaign file that is a link works in the folder of the link.
NativeSource::Location location_of(const std::string& path) {
  const std::string home = os::real_path(os::parent_of(path));
  return {home, std::string(os::stem_of(path)), {os::join_path(home, os::name_of(path))}};
}

// The campaign file's folder is where tasks and the run go, and later commands read the file again.
void require_regular_file(const std::string& path, const std::string& home) {
  const auto status = os::status_of(path);
  if (!status || status->is_folder) return;
  if (status->is_regular && home != "/dev" && !home.starts_with("/proc/")) return;
  throw UsageError(
      fmt::format("a campaign cannot come from a pipe or a device, such as '{}'", path),
      "save it to a file, so that the run can be resumed");
}

std::string read_bytes(const std::string& path) {
  auto bytes = os::read_file(path, kLargestFile + 1);
  if (!bytes) {
    throw UsageError(fmt::format("cannot read '{}': {}", path, std::strerror(errno)),
                     "give a campaign file, or a command after '--'");
  }
  if (bytes->size() > kLargestFile) {
    throw UsageError(fmt::format("'{}' is larger than 16 MiB, too large for a campaign file", path),
                     "long lists of values can come from 'range', 'glob' or 'csv'");
  }
  return std::move(*bytes);
}

}  // namespace

yaml::Node parse_file(const std::string& path, Diagnostics& diagnostics, yaml::Rules rules) {
  require_regular_file(path, location_of(path).home);
  auto root = yaml::parse(decode_source(path, read_bytes(path)), diagnostics, rules);
  if (!root) throw InputError(diagnostics);
  return std::move(*root);
}

std::unique_ptr<TaskSource> read_campaign_file(const std::string& path,
                                               const std::vector<std::string>& overrides,
                                               Diagnostics& diagnostics) {
  yaml::Node root = parse_file(path, diagnostics, yaml::Rules::kStrict);
  for (const std::string& assignment : overrides) override_param(root, assignment, diagnostics);
  return read_translated(root, path, diagnostics);
}

std::unique_ptr<TaskSource> read_translated(const yaml::Node& campaign, const std::string& path,
                                            Diagnostics& diagnostics) {
  return std::make_unique<NativeSource>(campaign, location_of(path), diagnostics);
}

std::unique_ptr<TaskSource> read_one_liner(const OneLiner& line, Diagnostics& diagnostics) {
  return std::make_unique<NativeSource>(
      campaign_from(line, diagnostics),
      NativeSource::Location{os::real_path("."), default_name(line)}, diagnostics);
}

}  // namespace muster::native
