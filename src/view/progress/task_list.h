// Tasks one after another, with their commands: what `--dry-run` and `status --json` print.
#pragma once

#include <string>

#include "model/task_record.h"
#include "model/worker_status.h"
#include "search/trials/study.h"
#include "text/json.h"
#include "view/text/output.h"
#include "view/text/style.h"

namespace muster {

// Writes each task as it is added, so "counts" comes after "tasks".
class JsonTaskList {
 public:
  JsonTaskList(const std::string& name, const std::string& run_dir, const std::string& note,
               Output& output);

  void add(const TaskView& task);
  void finish(const std::vector<std::string>& submissions = {},
              const std::vector<search::Study>& searches = {},
              const std::vector<WorkerStatus>& workers = {});

 private:
  void add_command(const TaskView& task);

  Output& output_;
  JsonWriter json_;
  StateCounts counts_;
};

// A comment line for each task, and then its command as it could be typed into a shell.
class TextTaskList {
 public:
  TextTaskList(std::string home, const Style& style, Output& output)
      : home_(std::move(home)), style_(style), output_(output) {}

  void add(const TaskView& task);
  const StateCounts& counts() const { return counts_; }

 private:
  std::string home_;
  Style style_;
  Output& output_;
  StateCounts counts_;
};

}  // namespace muster
