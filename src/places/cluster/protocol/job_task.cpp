#include "places/cluster/protocol/job_task.h"

#include "base/secrets.h"
#include "base/strings.h"

namespace muster {

std::string encode(const JobTask& job_task) {
  const Progress& progress = job_task.progress;
  FieldWriter head("ticket");
  head.integer("retries", job_task.retries).integer("varies", job_task.varies_by_attempt);
  head.integer("serial", progress.serial).integer("attempts", progress.attempts);
  head.integer("failures", progress.failures).integer("losses", progress.losses);
  head.integer("overflows", progress.overflows);
  if (job_task.memory_varies) head.integer("memory_varies", 1);
  std::string text = head.line() + "\n";
  for (const NeededTask& need : job_task.needs) {
    FieldWriter fields("needs");
    fields.integer("task", need.task).integer("may_fail", need.may_fail);
    text += fields.text("submission", need.submission).integer("job", need.job).line() + "\n";
  }
  for (Order order : job_task.orders) {
    change_texts(order.command, mask_variables);  // A job gets secrets from its environment.
    text += encode(order) + "\n";
  }
  return text;
}

std::vector<JobTask> decode_job_tasks(std::string_view text) {
  std::vector<JobTask> job_tasks;
  for (const std::string_view line : split(text, '\n')) {
    const FieldReader fields(line);
    if (fields.kind() == "ticket") {
      job_tasks.push_back({.varies_by_attempt = fields.get<bool>("varies"),
                           .memory_varies = fields.get<bool>("memory_varies"),
                           .progress = {.losses = fields.get<uint8_t>("losses"),
                                        .overflows = fields.get<uint8_t>("overflows"),
                                        .failures = fields.get<uint32_t>("failures"),
                                        .attempts = fields.get<uint32_t>("attempts"),
                                        .serial = fields.get<uint32_t>("serial")},
                           .retries = fields.get<int>("retries")});
    } else if (fields.kind() == "needs" && !job_tasks.empty()) {
      job_tasks.back().needs.push_back({fields.get<TaskId>("task"), fields.get<bool>("may_fail"),
                                        fields.text("submission"), fields.get<int>("job")});
    } else if (fields.kind() == "run" && !job_tasks.empty()) {
      job_tasks.back().orders.push_back(decode_order(fields));
    }
  }
  // A command that has lost its end must never run.
  if (!job_tasks.empty() && !text.ends_with('\n')) job_tasks.pop_back();
  std::erase_if(job_tasks, [](const JobTask& job_task) { return job_task.orders.empty(); });
  return job_tasks;
}

}  // namespace muster
