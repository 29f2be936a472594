// What Slurm's variables tell a task. A job's own describe all of its tasks together, and a rank
// that nobody has started. Programs name their folders and ports by them, and wait for other ranks.
//
// So a task gets variables that are about itself. Slurm's commands need the job's, which stand-ins
// on the PATH give back to them.
#pragma once

#include <map>
#include <string>

#include "worker/supervisor/order.h"

namespace muster::slurm {

class TaskWorld {
 public:
  enum class Company {
    kNone,
    kInTurn,  // The job's tasks each have all of it, one after another.
    kSideBySide,
  };
  using Environment = std::map<std::string, std::string>;

  struct Options {
    Company company = Company::kNone;
    std::string name;   // Tells these tasks from any others with the same numbers.
    std::string marks;  // A folder, in which a task's srun leaves a file. May be empty.
  };

  static Environment job_environment();  // This process's.
  TaskWorld(Environment job, Options options)
      : job_(std::move(job)), options_(std::move(options)) {}

  // Writes the stand-ins, and changes this process's environment, which tasks inherit.
  void install(const std::string& run_dir);

  void adapt(Order& order) const;
  bool reaches_stand_ins(const Command& command) const;
  std::string own_id(TaskId task) const;  // For a task with company.
  std::string mark_of(TaskId task) const;

 private:
  struct View;

  std::string variable(const std::string& name) const;
  bool has_ranks(const Request& request) const;
  void hide_ranks(const Request& request, View& view) const;
  void give_own_ranks(const Request& request, View& view) const;
  static void give_own_hosts(const std::vector<std::string>& hosts, View& view);
  void give_own_id(TaskId task, View& view) const;
  void give_own_share(const Order& order, View& view) const;

  Environment job_;
  Options options_;
  std::string stand_ins_;  // Their folder.
};

}  // namespace muster::slurm
