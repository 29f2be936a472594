#include "engine/plan/code_guard.h"

#include <algorithm>

#include "base/errors.h"
#include "base/strings.h"
#include "os/path.h"

namespace muster {
namespace {

constexpr size_t kSamplesPerStep = 20;

CodeClues clues_of(const Campaign& campaign, TaskSource& source) {
  CodeClues clues{campaign.home};
  clues.accounted.insert(campaign.own_files.begin(), campaign.own_files.end());
  const bool runs_own_commands = !campaign.snapshot_rules.empty();
  std::vector<size_t> samples(campaign.steps.size());
  Diagnostics none;  // The plan reports all mistakes.
  for (const Task& task : campaign.tasks) {
    for (const Param& param : task.params.all()) {
      if (param.form == Param::Form::kFile)
        clues.accounted.insert(os::normal_path(os::join_path(campaign.home, param.text)));
    }
    if (!runs_own_commands || ++samples[campaign.kind_of(task).step] > kSamplesPerStep) continue;
    Command command = source.preview(campaign, task, none);
    if (!command.argv.empty()) clues.commands.push_back(std::move(command));
  }
  return clues;
}

}  // namespace

CodeGuard::CodeGuard(const Campaign& campaign, TaskSource& source, const RunRecord& earlier,
                     Timestamp last_end, RunObserver& observer, Diagnostics& diagnostics)
    : campaign_(campaign),
      observer_(observer),
      made_(earlier.made),
      rules_(campaign.snapshot_rules),
      versions_(campaign.run_dir) {
  CodeClues clues = clues_of(campaign, source);
  const Listing known = decode_listing(join(earlier.code, "\n"));
  clues.was_made = [&](const std::string& path) {
    std::string name = os::relative_path(path, campaign.home);
    if (std::ranges::count(made_, name) > 0) return true;
    const Timestamp modified = file_time(os::modified_ns(path));
    if (known.contains(name) || modified > last_end || modified < earlier.began) {
      return false;
    }
    made_.push_back(std::move(name));
    return true;
  };
  const auto survey = [&](const Globs& globs) {
    if (codes_.contains(globs)) return;
    auto [copy, contents] = survey_code(clues, globs);
    Listing listing = copy.listing();
    const uint64_t version = CodeVersions::id_of(listing);
    codes_.emplace(globs, Code{EditWatch(std::move(copy)), std::move(contents), listing, version});
  };
  survey(std::nullopt);
  for (StepIndex step = 0; step < rules_.size(); ++step) {
    try {
      survey(rules_[step].globs);
    } catch (const UsageError& error) {
      diagnostics.error(campaign.steps[step].span_of("snapshot"), "{}", error.what())
          .hint(error.hint());
      rules_[step] = {};
    }
  }
}

void CodeGuard::save(const RunFolder& run, bool has_work) {
  for (auto& [globs, code] : codes_) {
    const std::string contents = std::exchange(code.contents, {});
    versions_.save(code.listing);
    if (has_work && !code.watch.copy().files.empty())
      code.path = code.watch.copy().save(run.copies(), contents);
  }
}

void CodeGuard::describe(RunRecord& run) const {
  const std::string lines = encode(codes_.at(std::nullopt).listing);
  for (const std::string_view line : split(trim(lines), '\n')) run.code.emplace_back(line);
  run.made = made_;
}

const std::vector<std::string>& CodeGuard::differences_from(uint64_t version, const Task& task) {
  Code& code = code_for(task);
  const auto [place, is_new] = code.differences.try_emplace(version);
  if (is_new) place->second = differences(versions_.listing(version), code.listing);
  return place->second;
}

SnapshotRule CodeGuard::rule_for(const Task& task) const {
  const StepIndex step = campaign_.kind_of(task).step;
  return step < rules_.size() ? rules_[step] : SnapshotRule();
}

CodeOrder CodeGuard::order_for(const Task& task) const {
  const SnapshotRule rule = rule_for(task);
  return {codes_.at(rule.globs).path, campaign_.home, rule.use, !task.gates.empty()};
}

uint64_t CodeGuard::version_for(const Task& task) const {
  return codes_.at(rule_for(task).globs).version;
}

uint64_t CodeGuard::present_version_for(const Task& task) {
  EditWatch& watch = code_for(task).watch;
  const CodeOrder order = order_for(task);
  Edits edits = watch.edits();
  std::erase_if(edits, [&](const auto& edit) {
    return watch.copy().files.at(edit.first).is_held_for(order);
  });
  return versions_.save(watch.listing_with(edits));
}

FileDigests& CodeGuard::files_for(const Task& task) {
  Code& code = code_for(task);
  const CodeOrder order = order_for(task);
  const auto [place, is_new] = code.files.try_emplace({order.use, order.has_needs});
  if (!is_new) return place->second;
  for (const auto& [path, file] : code.watch.copy().files) {
    if (file.is_held_for(order)) place->second.pin(path, file.digest);
  }
  return place->second;
}

void CodeGuard::before_start() {
  if (!looks_.is_due()) return;
  const Instant began = os::now();
  EditWatch& watch = codes_.at(std::nullopt).watch;
  const bool is_copied = std::ranges::any_of(
      rules_, [](const SnapshotRule& rule) { return rule.use != CodeUse::kInPlace; });
  std::vector<std::string> held;
  std::vector<std::string> live;
  for (const auto& [path, digest] : watch.edits()) {
    if (!reported_.insert(path).second) continue;
    const bool is_held = is_copied && watch.copy().files.at(path).hold != CodeFile::Hold::kLive;
    (is_held ? held : live).push_back(os::relative_path(path, campaign_.home));
  }
  looks_.spent(os::now() - began);
  if (!held.empty()) {
    observer_.note(fmt::format("{} changed; this launch goes on with the code that it began with",
                               some_of(held)));
  }
  if (!live.empty()) {
    observer_.warn("the code has changed while the run goes on: " + some_of(live),
                   "tasks that start from now on run the new code, and the results show which did");
  }
}

}  // namespace muster
