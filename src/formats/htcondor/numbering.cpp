#include "formats/htcondor/numbering.h"

#include <algorithm>
#include <map>
#include <optional>
#include <set>
#include <unordered_set>
#include <utility>

#include "base/strings.h"
#include "os/file.h"
#include "text/fields.h"

namespace muster::htcondor {
namespace {

std::string numbers_in(const std::string& run_dir) { return run_dir + "/.muster/job-numbers"; }

// The jobs that condor_submit would put into one cluster. No two of them are given one process,
// since many a file names its outputs or seeds its jobs by that alone.
class Siblings {
 public:
  void add_known(JobId number) {
    processes_.insert(number.process);
    cluster_ = std::max(cluster_.value_or(number.cluster), number.cluster);
  }

  bool take_process(int64_t process) { return processes_.insert(process).second; }
  int64_t take_lowest_process() {
    while (!take_process(lowest_free_)) ++lowest_free_;
    return lowest_free_;
  }

  // The cluster of the known jobs, unless a job that has left the file had this number in it.
  int64_t cluster_for(int64_t process, const std::set<JobId>& used, int64_t& next) {
    if (cluster_ && !used.contains({*cluster_, process})) return *cluster_;
    if (!new_cluster_) new_cluster_ = next++;
    return *new_cluster_;
  }

 private:
  std::unordered_set<int64_t> processes_;
  int64_t lowest_free_ = 0;
  std::optional<int64_t> cluster_;
  std::optional<int64_t> new_cluster_;
};

}  // namespace

Numbering::Numbering(const Submission& submission, const Roster& roster) {
  read(submission);
  if (numbers_.empty()) {  // A new run, or one that has kept no numbers.
    numbers_.reserve(roster.entries.size());
    for (const Roster::Entry& entry : roster.entries) numbers_[entry.identity] = entry.place;
    new_clusters_ = roster.entries.empty() ? 0 : roster.entries.back().place.cluster + 1;
    has_changed_ = true;
  } else {
    first_new_cluster_ =
        std::max(first_new_cluster_, next_cluster(submission) - submission.cluster);
    follow_added_macros(roster);
    number_new_jobs(roster);
  }
  has_changed_ |= std::exchange(names_, roster.names) != roster.names;
}

void Numbering::read(const Submission& submission) {
  if (!submission.is_recorded) return;
  const std::string text = os::read_file(numbers_in(submission.run_dir)).value_or("");
  for (const std::string_view line : split(text, '\n')) {
    const FieldReader fields(line);
    if (fields.kind() == "parameters") names_ = fields.texts("name");
    if (fields.kind() != "job") continue;
    const JobId number{fields.get<int32_t>("cluster") - submission.cluster,
                       fields.get<int32_t>("process")};
    numbers_[fields.get<uint64_t>("identity")] = number;
    first_new_cluster_ = std::max(first_new_cluster_, number.cluster + 1);
  }
}

void Numbering::follow_added_macros(const Roster& roster) {
  if (names_ == roster.names) return;
  std::set<JobId> held;
  for (const Roster::Entry& entry : roster.entries) {
    if (numbers_.contains(entry.identity)) held.insert(number_of(entry));
  }
  for (size_t i = 0; i < roster.entries.size(); ++i) {
    const std::optional<uint64_t> earlier = earlier_identity(roster, i, names_);
    if (!earlier || !numbers_.contains(*earlier)) continue;
    const JobId number = numbers_.at(*earlier);
    if (!held.contains(number)) numbers_.emplace(roster.entries[i].identity, number);
  }
}

void Numbering::number_new_jobs(const Roster& roster) {
  std::map<int64_t, Siblings> siblings;
  std::vector<const Roster::Entry*> added;
  for (const Roster::Entry& entry : roster.entries) {
    if (numbers_.contains(entry.identity)) {
      siblings[entry.place.cluster].add_known(number_of(entry));
    } else {
      added.push_back(&entry);
    }
  }
  if (added.empty()) return;

  std::set<JobId> used;
  for (const auto& [identity, number] : numbers_) used.insert(number);
  int64_t next = first_new_cluster_;
  const auto give = [&](const Roster::Entry& entry, int64_t process) {
    const JobId number{siblings[entry.place.cluster].cluster_for(process, used, next), process};
    used.insert(number);
    numbers_[entry.identity] = number;
  };
  // First the jobs that can have the process that condor_submit would give them.
  std::vector<const Roster::Entry*> displaced;
  for (const Roster::Entry* entry : added) {
    if (siblings[entry->place.cluster].take_process(entry->place.process)) {
      give(*entry, entry->place.process);
    } else {
      displaced.push_back(entry);
    }
  }
  for (const Roster::Entry* entry : displaced)
    give(*entry, siblings[entry->place.cluster].take_lowest_process());
  new_clusters_ = next - first_new_cluster_;
  has_changed_ = true;
}

void Numbering::record(Submission& submission) {
  if (!has_changed_) return;
  if (!submission.is_recorded) {
    submission.cluster = take_clusters(submission, 1, new_clusters_);
    store(submission);
  } else if (first_new_cluster_ > 0 && new_clusters_ > 0) {
    const int64_t planned = submission.cluster + first_new_cluster_;
    const int64_t shift = take_clusters(submission, planned, new_clusters_) - planned;
    for (auto& [identity, number] : numbers_) {
      if (number.cluster >= first_new_cluster_) number.cluster += shift;
    }
  }

  FieldWriter header("parameters");
  for (const std::string& name : names_) header.text("name", name);
  std::string text = header.line() + "\n";
  for (const auto& [identity, number] : numbers_) {
    FieldWriter fields("job");
    fields.integer("identity", static_cast<int64_t>(identity));
    fields.integer("cluster", submission.cluster + number.cluster);
    text.append(fields.integer("process", number.process).line()) += '\n';
  }
  os::replace_file(numbers_in(submission.run_dir), text);
  has_changed_ = false;
}

}  // namespace muster::htcondor
