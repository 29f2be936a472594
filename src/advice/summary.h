// The findings on many tasks, with those that are alike taken together.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "advice/advice.h"
#include "model/params.h"

namespace muster {

class RunAdvice {
 public:
  struct Group {
    std::string step;
    Finding typical;            // The finding of median severity, with the prize of all.
    std::vector<TaskId> tasks;  // The tasks that have the finding.
    int64_t judged = 0;         // How many of the step's tasks were judged.
  };
  struct GpuMeans {
    int64_t samples = 0;
    double util_sum = 0, util_count = 0, memory_sum = 0, memory_count = 0;
  };

  struct Judged {
    std::string step;
    TaskId task = 0;
    double began = 0;  // In seconds, from any origin.
  };

  void add(const Judged& task, const Trace& trace, const Advice& advice);
  void note(std::string text);  // Ignores a repeated note.

  std::vector<Group> groups() const;  // By step, and then the most widespread first.
  const std::map<int, GpuMeans>& gpus() const { return gpus_; }
  int64_t judged() const;
  int64_t too_short() const { return too_short_; }

  std::vector<std::string> notes;

 private:
  struct Found {
    TaskId task = 0;
    double began = 0;
    Finding finding;
  };
  struct Step {
    std::string name;
    int64_t judged = 0;
    std::map<std::string, std::vector<Found>> findings;  // By id.
  };

  std::vector<Step> steps_;
  std::map<int, GpuMeans> gpus_;
  int64_t too_short_ = 0;
};

}  // namespace muster
