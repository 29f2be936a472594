#include "probe/logs/task_logs.h"

#include <algorithm>

#include <fmt/core.h>

#include "base/digest.h"
#include "base/unicode.h"
#include "probe/task_folder.h"

namespace muster::logs {
namespace {

bool is_file(const LogFile& file) {
  return file.format != Format::kPrintedJson && !file.path.empty();
}

// Where an attempt's own log could not be had, those before it must not pass for the result.
void drop_superseded(FoundLogs& found) {
  for (const Doubt& doubt : found.doubts) {
    const auto is_its_own = [&](const LogFile& file) {
      return file.attempt == doubt.attempt && is_file(file);
    };
    if (!doubt.is_shared && std::ranges::any_of(found.files, is_its_own)) continue;
    std::erase_if(found.files, [&](const LogFile& file) {
      return file.attempt < doubt.attempt && is_file(file);
    });
  }
}

}  // namespace

TaskLogs::TaskLogs(const std::string& dir, LogSearch::Where where, Keeping keeping,
                   bool always_resumes)
    : dir_(dir),
      search_(dir, std::move(where)),
      keeping_(std::make_unique<Keeping>(std::move(keeping))),
      always_resumes_(always_resumes) {}

void TaskLogs::note_end() { has_ended_ = true; }

bool TaskLogs::advance(size_t& budget) {
  if (!has_ended_) searches_.run_if_due([&] { search(); });
  if (has_ended_ && !std::exchange(has_searched_at_end_, true)) search();
  do {
    if (!read(budget)) return false;
  } while (reread_replaced());
  return true;
}

void TaskLogs::finish(LogEnd end) {
  note_end();
  size_t unlimited = SIZE_MAX;
  do {  // A last line without its end may itself replace something.
    while (!advance(unlimited)) continue;
    for (const auto& part : parts_) {
      if (std::exchange(part->is_finished, true)) continue;
      part->source->finish(part->file.attempt == latest_attempt_ ? end : LogEnd::kCut, part->log);
    }
  } while (reread_replaced());
}

void TaskLogs::search() {
  FoundLogs found = search_.find();
  drop_superseded(found);
  doubts_ = std::move(found.doubts);
  latest_attempt_ = found.latest_attempt;
  const auto file_of = [](const auto& part) -> const LogFile& { return part->file; };
  if (std::ranges::equal(parts_, found.files, {}, file_of)) return;

  merged_.reset();
  std::vector<std::unique_ptr<Part>> known = std::exchange(parts_, {});
  for (const LogFile& file : found.files) {
    const auto same =
        std::ranges::find_if(known, [&](const auto& part) { return part && part->file == file; });
    parts_.push_back(same != known.end() ? std::move(*same)
                                         : std::make_unique<Part>(
                                               Part{file, source_for(file), ScalarLog(*keeping_)}));
  }
}

bool TaskLogs::read(size_t& budget) {
  return std::ranges::all_of(parts_, [&](const auto& part) {
    const uint64_t before = part->log.version();
    const bool is_at_end = part->source->advance(budget, part->log);
    if (part->log.version() != before) merged_.reset();
    return is_at_end;
  });
}

bool TaskLogs::reread_replaced() {
  Digester versions;
  for (const auto& part : parts_) versions.add(part->log.version());
  if (version_ == versions.value()) return false;
  version_ = versions.value();
  merged_.reset();
  const std::vector<size_t> outdated = cut_replaced(log_parts());
  for (const size_t place : outdated) {
    parts_[place]->log.clear();
    parts_[place]->is_finished = false;
    parts_[place]->source = source_for(parts_[place]->file);
  }
  return !outdated.empty();
}

std::vector<LogPart> TaskLogs::log_parts() const {
  std::vector<LogPart> parts;
  for (const auto& part : parts_) {
    const LogFile& file = part->file;
    const bool resumes =
        file.attempt > 1 && (always_resumes_ || os::exists(resume_mark(dir_, file.attempt - 1)));
    parts.push_back({file.attempt, resumes, file.format, file.run, &part->log});
  }
  return parts;
}

const MergedLogs& TaskLogs::series() const {
  if (!merged_) merged_ = std::make_unique<MergedLogs>(log_parts());
  return *merged_;
}

std::vector<std::string> TaskLogs::problems(bool wants_more) const {
  std::vector<std::string> problems;
  for (const Doubt& doubt : doubts_) {
    if (doubt.is_shared || wants_more) problems.push_back(doubt.text);
  }
  for (const auto& part : parts_) {
    if (const std::string damage = part->log.damage(); !damage.empty())
      problems.push_back(
          fmt::format("{} {}; the rest was read", printable(part->file.name), damage));
  }
  return problems;
}

}  // namespace muster::logs
