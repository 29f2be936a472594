#include "engine/plan/lineage.h"

#include <algorithm>
#include <memory>
#include <numeric>

#include "base/strings.h"
#include "engine/plan/fingerprint.h"
#include "os/glob.h"
#include "os/path.h"
#include "probe/code/named_paths.h"
#include "probe/code/scan.h"
#include "text/fields.h"

namespace muster {
namespace {

using Cause = Staleness::Cause;

// A listing goes into a line of a journal, and Origin::written has a bit for each file.
constexpr size_t kMostNamedFiles = 64;
constexpr size_t kLongestListing = 2400;

constexpr uint64_t kNoCommand = 1;  // Origin::results where no command can be made.

uint64_t digest_of_rule(const std::optional<StopRule>& rule) {
  if (!rule) return 1;
  const Halving halving = rule->halving.value_or(Halving{0, 0});
  std::string text =
      fmt::format("{} {} {} {} {} {}", rule->metric, static_cast<int>(rule->goal),
                  rule->patience.value_or(-1), rule->min_delta, halving.first, halving.factor);
  for (const int64_t rung : halving.rungs) text += fmt::format(" {}", rung);
  return digest(halving.goes_by_best ? text + " best" : text);
}

}  // namespace

std::string list_named_files(const Campaign& campaign, const Command& command, FileDigests& files) {
  // Any other format with a starter lists its own inputs.
  if (!command.starter.empty() && !command.is_job_script) return "";
  const NamedPaths named = paths_named_by(command);
  std::set<std::string> candidates;
  for (const std::string& path : named.all) {
    if (named.likely_outputs.contains(path)) continue;
    candidates.insert(path);
    // A lone "*" is more likely to multiply.
    const std::string_view name = os::name_of(path);
    const bool is_glob = name.find('*') != kNowhere &&
                         (name.find('.') != kNowhere || os::parent_of(path) != command.cwd);
    if (!is_glob || path.find("**") != kNowhere) continue;
    for (std::string& match : os::glob_outside_runs("", path)) {
      if (candidates.size() < 4 * kMostNamedFiles + named.all.size())
        candidates.insert(std::move(match));
    }
  }
  std::vector<std::string> paths;
  for (const std::string& path : candidates) {
    const bool is_own = os::path_inside(path, campaign.run_dir) &&
                        !os::path_inside(campaign.home, campaign.run_dir);
    // A script's fingerprint has what counts of its text.
    const bool is_script =
        command.is_job_script && std::ranges::count(campaign.own_files, path) > 0;
    if (is_own || is_script || named.likely_outputs.contains(path) || is_system_path(path) ||
        !os::is_regular(path) || is_system_path(os::real_path(path)) ||
        std::ranges::count(command.inputs, path) > 0) {
      continue;
    }
    paths.push_back(path);
  }
  if (paths.size() > 1)
    std::stable_partition(paths.begin(), paths.end(),
                          [](auto& path) { return sort_of(path) != FileSort::kOther; });

  Listing listing;
  size_t length = 0;
  for (const std::string& path : paths) {
    const Listing entry = {
        {os::relative_path(path, campaign.home), files.current(path).value_or(0)}};
    length += FieldWriter("").text("", encode(entry)).line().size();
    if (listing.size() == kMostNamedFiles || length > kLongestListing) break;
    listing.insert(*entry.begin());
  }
  return encode(listing);
}

std::optional<uint64_t> FileCheck::digest_of(const std::string& name) {
  return files_.remembered(os::normal_path(os::join_path(home_, name)));
}

Staleness FileCheck::judge(const Origin& origin) {
  if (origin.is_mixed)
    return {Cause::kMixed, "it went on from files that an older command or code had left"};
  std::vector<std::string> changed;
  for (const auto& [name, digest] : origin.inputs()) {
    if (digest_of(name).value_or(digest) != digest) changed.push_back(name);
  }
  if (changed.empty()) return {};
  return {Cause::kFile,
          fmt::format("{} {} changed", some_of(changed), changed.size() == 1 ? "has" : "have")};
}

bool FileCheck::has_all_files_of(const Origin& origin) {
  return std::ranges::all_of(origin.inputs(),
                             [&](const auto& file) { return digest_of(file.first).has_value(); });
}

std::string FileCheck::as_they_are(const Origin& origin) {
  Listing listing = decode_listing(origin.files);
  for (auto& [name, digest] : listing) digest = digest_of(name).value_or(digest);
  return encode(listing);
}

Origin Lineage::origin_now(const Task& task) {
  Origin origin{
      .needs = 1, .results = 1, .stop_rule = digest_of_rule(campaign_.step_of(task).stop)};
  if (task.gates.empty()) return origin;

  // What differs from one attempt to the next is no part of an origin.
  const Launch launch = Launch::typical(campaign_.kind_of(task).request, metric_, &picks_);
  std::map<GateIndex, std::vector<TaskIndex>> picked;
  try {
    picked = source_.picked_tasks(campaign_, task, launch);
    const Command command = source_.resolve(campaign_, task, launch);
    if (command.starter.empty()) origin.results = digest_command(campaign_, command).value();
  } catch (const Error&) {
    origin.results = kNoCommand;
  }
  // A sum, since the order of steps and of values means nothing.
  for (const GateIndex index : task.gates) {
    const Gate& gate = campaign_.gates[index];
    if (gate.until == Until::kNothing || campaign_.is_waived(task, index)) continue;
    if (gate.until == Until::kStarted) origin.results = 0;  // The results were still changing.
    if (const auto winners = picked.find(index); winners != picked.end()) {
      origin.needs += digest_members(gate, winners->second);
      continue;
    }
    auto& [size, digest] = gate_digests_[index];
    if (std::exchange(size, gate.members.size()) != size)
      digest = digest_members(gate, gate.members);
    origin.needs += digest;
  }
  return origin;
}

uint64_t Lineage::digest_members(const Gate& gate, const std::vector<TaskIndex>& members) const {
  uint64_t sum = 0;
  for (const TaskIndex member : members) {
    const Task& task = campaign_.tasks[member];
    // A member that only had to start may be retried afterwards, so there only its folder counts.
    const uint32_t later = gate.until == Until::kStarted ? task.progress.attempts : 0;
    if (task.counts()) sum += Digester().add(task.id).add(task.progress.serial - later).value();
  }
  return sum;
}

Staleness Lineage::judge(const Task& task, const Origin& ran) {
  if (Staleness own = files_.judge(ran)) return own;
  const Origin now = origin_now(task);
  if (digests_differ(ran.needs, now.needs)) {
    const bool picks = campaign_.step_of(task).pick.has_value();
    return {Cause::kNeeds, picks ? "its pick would now be another"
                                 : "the tasks that it needs are no longer those that it used"};
  }
  if (digests_differ(ran.results, now.results) && task.progress.fingerprint == task.fingerprint)
    return {Cause::kResults, "a value that it took from another task now reads differently"};
  if (task.progress.state == State::kStopped && digests_differ(ran.stop_rule, now.stop_rule))
    return {Cause::kStopRule, "the rule that stopped it has changed"};
  if (task.progress.is_pruned && !task.progress.has_diverged &&
      !has_contender(campaign_.kind_of(task).step))
    return {Cause::kStopRule, "none of the tasks that beat it is left"};
  if (const auto index = stale_need_of(task)) {
    return {Cause::kInherited,
            fmt::format("it needs task {}, which is stale", campaign_.tasks[*index].id)};
  }
  return {};
}

bool Lineage::has_contender(StepIndex step) {
  const auto [place, is_new] = has_contender_.try_emplace(step);
  if (is_new) {
    place->second = std::ranges::any_of(campaign_.tasks, [&](const Task& task) {
      return campaign_.kind_of(task).step == step && task.counts() && !task.progress.is_pruned;
    });
  }
  return place->second;
}

std::optional<TaskIndex> Lineage::stale_need_of(const Task& task) {
  const auto is_stale = [&](TaskIndex index) {
    return campaign_.tasks[index].counts() && campaign_.tasks[index].is_stale();
  };
  if (task.checkpoint && is_stale(campaign_.checkpoints[*task.checkpoint].writer))
    return campaign_.checkpoints[*task.checkpoint].writer;
  const auto picked = picked_trial_of(task);
  for (const GateIndex index : task.gates) {
    const Gate& gate = campaign_.gates[index];
    if (gate.until == Until::kNothing || campaign_.is_waived(task, index)) continue;
    if (const auto winners = picked.find(index); winners != picked.end()) {
      const auto found = std::ranges::find_if(winners->second, is_stale);
      if (found != winners->second.end()) return *found;
      continue;
    }
    const auto [place, is_new] = stale_members_.try_emplace(index);
    if (is_new) {
      const auto found = std::ranges::find_if(gate.members, is_stale);
      if (found != gate.members.end()) place->second = *found;
    }
    if (place->second) return place->second;
  }
  return std::nullopt;
}

// A pick passes over stale trials, so those do not make it stale.
std::map<GateIndex, std::vector<TaskIndex>> Lineage::picked_trial_of(const Task& task) {
  const auto& pick = campaign_.step_of(task).pick;
  if (!pick || !pick->is_among_trials) return {};
  try {
    return source_.picked_tasks(campaign_, task,
                                Launch::typical(campaign_.kind_of(task).request, metric_, &picks_));
  } catch (const Error&) {
    return {};
  }
}

MetricLookup stored_metrics(const Campaign& campaign,
                            std::function<std::optional<TaskRecord>(TaskId)> load) {
  struct Known {
    MetricPlans plans;
    std::unordered_map<TaskIndex, MetricValues> values;
  };
  return [&campaign, load = std::move(load), known = std::make_shared<Known>()](
             TaskIndex index, std::string_view name) -> std::optional<double> {
    const Task& task = campaign.tasks[index];
    if (task.progress.attempts == 0) return std::nullopt;
    const auto [place, is_new] = known->values.try_emplace(index);
    if (is_new) {
      const auto plan = known->plans.plan_for(campaign.kind_of(task).metrics);
      const auto stored = load(task.id).value_or(TaskRecord()).metrics;
      const std::string dir = campaign.dir_of(task);
      const bool holds = stored && (stored->specs == plan->digest || !os::exists(dir));
      place->second = holds ? *stored : MetricReader(plan, dir).finish(task.progress.state);
    }
    return place->second.find(name);
  };
}

ForEachRecord Origins::noting(const ForEachRecord& records) {
  return [this, &records](const VisitRecord& visit) {
    records([&](TaskRecord& task) {
      if (task.progress.attempts > 0) {
        if (task.id >= by_id_.size()) by_id_.resize(task.id + 1);
        by_id_[task.id] = &*distinct_.insert(task.origin).first;
        has_doubts_ = has_doubts_ || task.staleness || task.origin.needs == 0;
      }
      visit(task);
    });
  };
}

const Origin& Origins::of(TaskId id) const {
  static const Origin unknown;
  return id < by_id_.size() && by_id_[id] != nullptr ? *by_id_[id] : unknown;
}

std::vector<TaskIndex> in_order_of_steps(const Campaign& campaign) {
  std::vector<TaskIndex> order(campaign.tasks.size());
  std::iota(order.begin(), order.end(), 0);
  const auto is_searched = [](const Step& step) { return step.searched != Searched::kNo; };
  if (campaign.checkpoints.empty() && std::ranges::none_of(campaign.steps, is_searched))
    return order;
  std::ranges::stable_sort(
      order, {}, [&](TaskIndex task) { return campaign.kind_of(campaign.tasks[task]).step; });
  return order;
}

}  // namespace muster
