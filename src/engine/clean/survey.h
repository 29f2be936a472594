// All that is in a run's folder, sorted by what it is for. Changes no file.
#pragma once

#include <functional>
#include <map>
#include <set>
#include <string>
#include <vector>

#include "engine/clean/task_graph.h"
#include "engine/plan/named_outputs.h"
#include "os/disk_usage.h"

namespace muster {

// What a file is for.
enum class Use : uint8_t {
  // These go if the user chooses them.
  kEarlier,
  kCopy,
  kOutput,
  kOutputOfRemoved,
  // These stay.
  kUnfinished,
  kNeeded,
  kBest,
  kPicked,
  kSourceOfKept,
  kUnranked,
  kWithoutMetric,
  kInput,
  kLinked,
  kUnselected,
  kRecord,
  kOther,
};

constexpr bool may_go(Use use) { return use <= Use::kOutputOfRemoved; }

// What is to go from one folder.
struct Removal {
  std::string folder;  // Relative to the run.
  uint64_t inode = 0;
  TaskId task = 0;  // None for the copies of the code.
  Use use = Use::kOutput;
  std::vector<os::TreeEntry> entries;  // Each folder comes before its content.

  // A file with hard links has a size only once, and only if all of them go.
  Bytes size() const;
  std::set<std::string> names() const;  // At the top of the folder.
};

struct Survey {
  std::map<Use, Bytes> room;
  std::vector<Removal> removals;
  std::vector<std::string> unentered;  // Mounts, unreadable folders, and links in place of tasks.
};

struct SurveyRules {
  std::set<Use> chosen;  // The others that may go are taken to stay, with what they link to.
  // What a folder's files are for, unless they are records or something leads to them.
  std::function<Use(const OutputFolder& folder)> use_of;
  std::set<std::string> picked_files;  // Absolute.
  bool takes_code_copies = true;
};

Survey survey_run(RunView& view, const TaskGraph& graph, const SurveyRules& rules);

// Leaves of `removals` only the files that `agreed` has too, and that are as they were then.
void narrow_to(std::vector<Removal>& removals, const std::vector<Removal>& agreed);

}  // namespace muster
