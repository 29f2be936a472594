#include "probe/logs/log_files.h"

#include <unistd.h>

#include <algorithm>
#include <deque>

#include <fmt/core.h>

#include "base/errors.h"
#include "base/strings.h"
#include "os/folder_entries.h"
#include "os/glob.h"
#include "os/path.h"
#include "probe/logs/mlflow_database.h"
#include "probe/task_folder.h"
#include "text/records.h"

namespace muster::logs {
namespace {

using Type = os::FolderEntry::Type;
using Entries = std::vector<os::FolderEntry>;

constexpr size_t kMostEntries = 200'000;
constexpr size_t kMostCandidates = 5'000;
constexpr ptrdiff_t kManyTexts = 100;  // A folder with more is a dataset, or predictions.

// The files under `top` that may be logs, relative to it. Links are not followed, since what they
// lead to may be another task's.
std::vector<std::string> candidates_under(const std::string& top, Entries entries) {
  std::vector<std::string> found;
  std::deque<std::string> waiting;
  size_t seen = 0;
  for (std::string folder;; waiting.pop_front()) {
    seen += entries.size();
    const std::string path = fmt::format("{}/{}", top, folder);
    const auto is_text = [](const os::FolderEntry& entry) {
      return likely_format(entry.name) == Format::kTable;
    };
    const bool has_many_texts =
        std::ssize(entries) > kManyTexts && std::ranges::count_if(entries, is_text) > kManyTexts;
    for (const auto& [name, type] : entries) {
      if (type == Type::kFolder && may_hold_logs(path, name))
        waiting.push_back(folder + name + "/");
      if (type != Type::kFile || (folder.empty() && is_own_log(name)) || name.starts_with('.'))
        continue;
      const auto format = likely_format(path + name);
      if (format && (format != Format::kTable || !has_many_texts || is_named_like_a_log(name)))
        found.push_back(folder + name);
    }
    if (waiting.empty() || seen >= kMostEntries || found.size() >= kMostCandidates) return found;
    folder = waiting.front();
    entries = os::folder_entries(os::join_path(top, folder), kMostEntries - seen);
  }
}

// A pattern that matches a folder stands for the logs in it.
bool is_under_match(std::string_view pattern, std::string path) {
  for (; path != "." && path != "/"; path = os::parent_of(path)) {
    if (os::glob_matches(pattern, path)) return true;
  }
  return pattern == ".";
}

// Where a log of the task's own folder is kept, as `attempt` left it.
std::string kept_path(const std::string& dir, int attempt, const std::string& name) {
  return fmt::format("{}/task/{}", attempt_folder(dir, attempt), name);
}

std::string earlier_copy(const std::string& dir, int attempt, const std::string& name) {
  while (--attempt > 0) {
    std::string path = kept_path(dir, attempt, name);
    if (os::exists(path)) return path;
  }
  return "";
}

// A database that cannot be read has one run without an id, whose source will say so.
std::vector<MlflowDatabase::Run> runs_in(const std::string& path) {
  try {
    return MlflowDatabase(path).runs();
  } catch (const Error&) {
    return {{}};
  }
}

bool is_copy_of(const std::string& copy, const std::string& path) {
  return os::modified_ns(copy) == os::modified_ns(path) && os::size_of(copy) == os::size_of(path);
}

// Leaves one state for each attempt and output folder: the one that has come furthest, among those
// that the attempt has written.
void choose_states(std::vector<LogFile>& files, const std::string& dir) {
  std::map<std::pair<int, std::string>, std::pair<int64_t, std::string>> best;
  std::map<std::string, int64_t>
      left_at;  // By the output folder: when earlier attempts last saved.
  for (const LogFile& file : files) {
    if (file.format != Format::kTrainer) continue;
    const os::FileStatus status = os::status_of(file.path).value_or(os::FileStatus());
    const bool is_kept = os::path_inside(file.path, os::join_path(dir, kLogsFolder)).has_value();
    if (is_kept) left_at[file.run] = std::max(left_at[file.run], status.modified_ns);
    if (!is_kept && status.modified_ns <= left_at[file.run]) continue;
    auto& [size, path] = best[{file.attempt, file.run}];
    if (status.size >= size) std::tie(size, path) = std::tie(status.size, file.path);
  }
  std::erase_if(files, [&](const LogFile& file) {
    return file.format == Format::kTrainer && best[{file.attempt, file.run}].second != file.path;
  });
}

}  // namespace

std::string attempt_folder(const std::string& dir, int attempt) {
  return fmt::format("{}/{}/{}", dir, kLogsFolder, attempt);
}

int latest_attempt(const Entries& entries) {
  constexpr std::string_view kStart = "stdout.";
  int64_t earlier = 0;
  for (const os::FolderEntry& entry : entries) {
    if (!entry.name.starts_with(kStart) || !is_own_log(entry.name)) continue;
    const std::string_view stem = os::stem_of(entry.name);
    const int64_t number =
        parse_integer(stem.substr(std::min(kStart.size(), stem.size()))).value_or(0);
    if (number <= std::ssize(entries)) earlier = std::max(earlier, number);
  }
  return static_cast<int>(earlier) + 1;
}

bool may_hold_logs(const std::string& parent, std::string_view name) {
  const std::string normal = os::normal_path(parent);
  // W&B keeps its console and its own diary beside a run's file.
  const bool is_in_wandb_run = os::name_of(os::parent_of(normal)) == "wandb";
  const bool is_mlflow_copy = name == "artifacts" && os::exists(normal + "/meta.yaml");
  return !name.starts_with('.') && name != "__pycache__" && name != "site-packages" &&
         name != "node_modules" && !is_in_wandb_run && !is_mlflow_copy &&
         !os::exists(fmt::format("{}/{}/.muster", normal, name));
}

std::string head_of(const os::OpenFile& file) {
  constexpr ptrdiff_t kLines = 3;
  for (int64_t size = 16 << 10;; size *= 4) {
    std::string head = os::read_at(file.fd.get(), 0, size);
    if (std::ssize(head) < size) return head;
    if (size >= kLongestHead || std::ranges::count(head, '\n') >= kLines)
      return head.substr(0, head.rfind('\n') + 1);
  }
}

std::string encode(const Doubt& doubt) {
  return FieldWriter(doubt.is_shared ? "shared" : "unknown").text("text", doubt.text).line() + "\n";
}

FoundLogs LogSearch::find() {
  const Entries top = os::folder_entries(dir_, kMostEntries);
  FoundLogs found{.latest_attempt = latest_attempt(top)};
  if (std::ranges::count(top, kLogsFolder, &os::FolderEntry::name) > 0) {
    for (int attempt = 1; attempt <= found.latest_attempt; ++attempt) add_kept(attempt, found);
  }
  add_own(top, found);
  std::ranges::stable_sort(found.files, [](const LogFile& a, const LogFile& b) {
    return a.attempt != b.attempt ? a.attempt < b.attempt : natural_less(a.name, b.name);
  });
  choose_states(found.files, dir_);
  if (where_.pattern.empty()) add_output(found);
  return found;
}

void LogSearch::add_own(const Entries& top, FoundLogs& found) {
  if (where_.pattern.empty()) {
    for (const std::string& name : candidates_under(dir_, top))
      add(dir_ + "/" + name, name, found.latest_attempt, false, found);
    return;
  }
  const auto add_match = [&](const std::string& path, bool is_vouched_for) {
    const std::optional<std::string_view> inside = os::path_inside(path, dir_);
    if (!inside && !where_.is_own) return;
    const std::string name(inside.value_or(path));
    // The original is the later word on what a supervisor has copied.
    std::erase_if(found.files, [&](const LogFile& file) {
      return !inside && file.attempt == found.latest_attempt &&
             path.ends_with(os::join_path("/", file.name));
    });
    add(path, name, found.latest_attempt, is_vouched_for, found);
  };
  for (const std::string& match : os::glob(dir_, where_.pattern)) {
    const std::string path = os::normal_path(os::join_path(dir_, match));
    add_match(path, true);
    for (const std::string& name : candidates_under(path, os::folder_entries(path, kMostEntries)))
      add_match(os::join_path(path, name), false);
  }
}

void LogSearch::add_kept(int attempt, FoundLogs& found) {
  const std::string folder = attempt_folder(dir_, attempt);
  for (const std::string& file : os::files_under(folder)) {
    const size_t slash = file.find('/');
    const std::string_view origin = std::string_view(file).substr(0, slash);
    if (slash == kNowhere || (origin == "task" && attempt == found.latest_attempt)) continue;
    const std::string name = file.substr(origin == "root" ? slash : slash + 1);
    if (where_.pattern.empty() || is_under_match(os::normal_path(where_.pattern), name))
      add(os::join_path(folder, file), name, attempt, !where_.pattern.empty(), found);
  }
  const std::string text = os::read_file(os::join_path(folder, kDoubtsFile)).value_or("");
  for (std::string_view rest = text; const auto line = take_whole_line(rest);) {
    const FieldReader fields(*line);
    found.doubts.push_back({attempt, fields.kind() == "shared", fields.text("text")});
  }
}

void LogSearch::add(const std::string& path, const std::string& name, int attempt,
                    bool is_vouched_for, FoundLogs& found) {
  const std::optional<Format> format = format_at(path, name, is_vouched_for);
  if (!format) return;
  LogFile file{attempt, *format, path, name, run_of(*format, name)};
  if (format == Format::kMlflowDatabase) {
    for (const MlflowDatabase::Run& run : runs_in(path)) {
      file.attempt = run.attempt > 0 ? std::min(run.attempt, attempt) : attempt;
      file.run = fmt::format("{}/{}", name, run.id);
      found.files.push_back(file);
    }
    return;
  }
  const bool is_own = path == dir_ + "/" + name || path == kept_path(dir_, attempt, name);
  if (is_own && format != Format::kTrainer) file.earlier = earlier_copy(dir_, attempt, name);
  if (file.earlier.empty() || !is_copy_of(file.earlier, path))
    found.files.push_back(std::move(file));
}

std::optional<Format> LogSearch::format_at(const std::string& path, const std::string& name,
                                           bool is_vouched_for) {
  const os::OpenFile file(path);
  const os::FileStatus& status = file.status;
  if (!status.is_regular || status.size == 0) return std::nullopt;
  Judged& judged = judged_[path];
  const bool is_settled =
      judged.format && judged.status.inode == status.inode && judged.status.size > kLongestHead;
  if (judged.status == status || is_settled) return judged.format;
  const bool is_text = likely_format(name).value_or(Format::kTable) == Format::kTable;
  judged = {status, format_of(name, is_text ? head_of(file) : "", is_vouched_for)};
  if (judged.format == Format::kMlflowDatabase && !MlflowDatabase(path).is_mlflows())
    judged.format.reset();
  return judged.format;
}

// What an attempt has printed continues its states.
void LogSearch::add_output(FoundLogs& found) const {
  std::string last_state;
  for (int attempt = 1; attempt <= found.latest_attempt; ++attempt) {
    const std::string end =
        attempt == found.latest_attempt ? "log" : fmt::format("{}.log", attempt);
    for (const std::string& name : {"stdout." + end, "stderr." + end}) {
      if (os::OpenFile(dir_ + "/" + name).status.size > 0)
        found.files.push_back({attempt, Format::kPrintedJson, dir_ + "/" + name, name,
                               name.substr(0, name.find('.'))});
    }
    const auto is_state = [&](const LogFile& file) {
      return file.attempt == attempt && file.format == Format::kTrainer;
    };
    const auto is_stdout = [&](const LogFile& file) { return file.name == "stdout." + end; };
    const auto states = std::ranges::count_if(found.files, is_state);
    const std::string output = dir_ + "/stdout." + end;
    for (LogFile& state : found.files) {
      if (!is_state(state)) continue;
      state.output = output;
      state.is_one_of_several = states > 1;
      last_state = state.path;
    }
    if (states == 0 && std::ranges::any_of(found.files, is_stdout)) {
      found.files.push_back({.attempt = attempt,
                             .format = Format::kTrainer,
                             .name = "stdout." + end,
                             .earlier = last_state,
                             .output = output});
    }
  }
  std::ranges::stable_sort(found.files, {}, &LogFile::attempt);
}

void keep_earlier_logs(const std::string& dir) {
  const FoundLogs found = LogSearch(dir, {}).find();
  for (const LogFile& file : found.files) {
    const bool is_own = file.path == dir + "/" + file.name && !is_own_log(file.name);
    if (!is_own || file.format == Format::kMlflowDatabase) continue;
    const std::string copy = kept_path(dir, found.latest_attempt, file.name);
    os::make_folders(os::parent_of(copy));
    os::remove_file(copy);
    if (has_one_writer(file.format) && ::link(file.path.c_str(), copy.c_str()) == 0) continue;
    if (os::copy_file(file.path, copy)) os::set_modified(copy, os::modified_ns(file.path));
  }
}

}  // namespace muster::logs
