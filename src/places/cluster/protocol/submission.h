// Like jobs that go to a cluster together, and the folder through which they and the runner talk.
//
//        BATCH-N/manifest    which job has which tasks
//                tickets     how to run them
//                sent        the ids that the cluster gave
//                over        is there once no job has a task any more
//                K.journal   what job K has done; whoever creates it has the job's tasks, and
//                            touches it while it lives
//                K.stop      which of them the runner wants ended
#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "places/cluster/protocol/job_task.h"
#include "places/place.h"
#include "worker/executor.h"

namespace muster {

// What the jobs themselves, and later runners, must know.
struct Manifest {
  std::string place;
  std::string run_dir;
  int lanes = 1;  // Tasks that one job runs side by side.
  // A job has itself put back into the queue for a retry, since there may be no runner to do that.
  bool stands_alone = false;
  // No file system is shared: a job gets a copy of what it needs from below this folder.
  std::optional<std::string> travels_from;
  std::optional<Duration> given_time;  // The jobs' time limit as the cluster has been told it.
  bool picks_cards = false;     // No GPU is asked for, and a task takes its own from the node's.
  bool is_for_workers = false;  // Each job's one task stands for a worker, which the job is to be.
};

// A submission as it is planned.
struct Submission : Manifest {
  std::string name;   // Of its folder.
  std::string title;  // For the cluster's lists. It ends in ".NAME".
  std::vector<std::vector<JobTask>> jobs;
  Request request;  // Of one job.
  std::optional<Duration> time_limit;
  std::optional<int> at_once;
  std::set<std::string> after;  // The submissions that must leave the queue first.
  Variables settings;           // The site's and the tasks', each key once.
  std::string setup;            // Shell lines before Muster starts.
  std::string program;          // The copy of Muster that its jobs run.

  const JobTask& sample() const { return jobs.front().front(); }
  std::string folder() const { return jobs_folder(run_dir) + "/" + name; }
};

// Jobs [from, to) have been accepted under this id.
struct Sent {
  int from = 0;
  int to = 0;
  std::string id;
};

// How often a job shows that it lives, and after what silence it may be dead. NFS clients keep what
// they know of a file for a minute.
struct Pulse {
  Duration interval;
  Duration patience;
};
constexpr Pulse pulse_of(bool is_on_network) {
  using std::chrono::seconds;
  return is_on_network ? Pulse{seconds(15), seconds(90)} : Pulse{seconds(1), seconds(6)};
}

inline constexpr TaskId kEveryTask = 0;

struct StopRequest {
  TaskId task = 0;
  Urgency urgency = Urgency::kGentle;
};

// What becomes of a task that is stopped before it has started.
Returned fate_after(Urgency stop);

class SubmissionFolder {
 public:
  explicit SubmissionFolder(std::string path) : path_(std::move(path)) {}

  // Writes the manifest last, so a folder that has one is whole.
  static SubmissionFolder create(const Submission& submission);

  const std::string& path() const { return path_; }
  std::string name() const;
  std::string batch() const;
  std::string file(std::string_view name) const;
  std::string file_of_job(int job, std::string_view suffix) const;
  std::string journal(int job) const { return file_of_job(job, "journal"); }
  void touch_journal(int job) const;  // Shows that the job lives.
  std::string output() const { return file("output.log"); }

  struct Contents {
    Manifest manifest;
    std::vector<std::vector<TaskId>> tasks;  // By job.
    std::map<TaskId, std::string> terms;
  };
  std::optional<Contents> read() const;
  std::vector<JobTask> job_tasks(int job) const;

  void note_sent(const Sent& sent) const;
  std::vector<Sent> sent() const;

  void request_stop(int job, const StopRequest& request) const;
  std::vector<StopRequest> stop_requests(int job) const;

 private:
  std::string path_;
};

// Appends in one write. Throws as os::write_file() does.
void append_to_file(const std::string& path, std::string_view bytes);

}  // namespace muster
