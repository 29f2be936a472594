#include "view/progress/task_list.h"

#include <algorithm>
#include <utility>

#include <fmt/core.h>

#include "base/strings.h"
#include "base/unicode.h"
#include "os/events.h"
#include "text/shell.h"
#include "view/progress/quiet_tasks.h"
#include "view/text/counts_json.h"

namespace muster {
namespace {

// A task that asks only for GPU memory counts as having a card, although it shares it.
double gpus_of(const TaskView& task) {
  const GpuRequest& request = task.kind.request.gpu;
  if (request.takes_all && task.record.start)
    return static_cast<double>(task.record.start->allocation.cards.size());
  return request.count * (request.share > Share{} ? request.share.fraction() : 1);
}

void write_params(JsonWriter& json, const Params& params) {
  json.begin_object();
  for (const Param& param : params.all()) json.key(param.name).string(param.text);
  json.end_object();
}

void write_search(JsonWriter& json, const search::Study& study) {
  write_params(json.begin_object().key("params"), study.split());
  json.key("trials").integer(std::ssize(study.trials())).key("best");
  if (const search::Study::Entry* best = study.best()) {
    json.begin_object().key("trial").integer(best->number);
    json.key("value").number(best->score.value).key("n").integer(best->score.repeats);
    write_params(json.key("params"), best->setting);
    json.end_object();
  } else {
    json.null();
  }
  json.end_object();
}

void write_worker(JsonWriter& json, const WorkerStatus& worker) {
  json.begin_object().key("id").integer(worker.id).key("job").string(worker.job);
  json.key("host").string(worker.host).key("state").string(worker.state);
  json.key("reason").string(worker.remark).key("tasks").integer(worker.tasks);
  json.key("cpus").integer(worker.cpus).key("cpus_in_use").integer(worker.cpus_in_use);
  json.key("gpus").integer(worker.cards).key("gpus_in_use").integer(worker.cards_in_use);
  json.key("seconds_left");
  worker.until ? json.number(to_seconds(std::max(*worker.until - os::wall_clock(), Duration())))
               : json.null();
  json.end_object();
}

std::string as_typed(const Command& command) {
  const std::vector<std::string>& argv = command.argv;
  std::string text;
  for (const auto& [name, value] : command.env) {
    text += fmt::format("export {}={}\n", name, shell_quote(value));
  }
  if (argv.size() == 6 && argv[0] == "bash" && argv[3] == "pipefail" && argv[4] == "-c") {
    return text.append(trim(argv[5]));
  }
  std::vector<std::string> words;
  std::ranges::transform(argv, std::back_inserter(words), shell_quote);
  return text + join(words, " ");
}

}  // namespace

JsonTaskList::JsonTaskList(const std::string& name, const std::string& run_dir,
                           const std::string& note, Output& output)
    : output_(output), json_(output.text()) {
  json_.begin_object().key("name").string(name).key("dir").string(run_dir);
  json_.key("note").string_or_null(note).key("tasks").begin_array();
}

void JsonTaskList::add(const TaskView& task) {
  const TaskRecord& record = task.record;
  ++counts_[record.progress.state];
  json_.begin_object().key("id").integer(record.id).key("step").string(record.step);
  write_params(json_.key("params"), record.params);
  if (record.picked != Params()) write_params(json_.key("picked"), record.picked);
  add_command(task);

  const Request& request = task.kind.request;
  json_.key("nodes")
      .integer(std::max(request.nodes, 1))
      .key("ranks")
      .integer(std::max(request.ranks, 1));
  json_.key("cpus")
      .integer(request.cpus_per_rank())
      .key("gpus")
      .number(gpus_of(task))
      .key("gpu_memory_mb");
  request.gpu.memory > Bytes{} ? json_.integer(request.gpu.memory.mebibytes()) : json_.null();
  json_.key("memory_mb");
  // Memory may depend on the attempt.
  const State state = record.progress.state;
  const bool has_attempt = record.start && (state == State::kRunning || has_succeeded(state));
  const Bytes memory = has_attempt ? record.start->allocation.request.memory : request.memory;
  memory > Bytes{} ? json_.integer(memory.mebibytes()) : json_.null();
  json_.key("state").string(name_of(record.progress.state)).key("reason");
  record.reason.empty() ? json_.null() : json_.string(record.reason);
  json_.key("job").string_or_null(record.job);
  json_.key("host");
  record.start ? json_.string(record.start->host) : json_.null();
  json_.key("stale").boolean(record.is_stale()).key("stale_reason");
  record.is_stale() ? json_.string(record.stale_reason()) : json_.null();
  json_.key("code").string_or_null(record.code);
  json_.key("pruned").boolean(record.is_pruned()).key("removed").boolean(record.removed);
  json_.key("cleaned").boolean(record.is_cleaned);

  const Outcome outcome = record.outcome.value_or(Outcome());
  json_.key("exit_code");
  outcome.exit_code ? json_.integer(*outcome.exit_code) : json_.null();
  json_.key("signal");
  outcome.signal != 0 ? json_.integer(outcome.signal) : json_.null();
  json_.key("attempts").integer(record.progress.attempts).key("seconds");
  const auto duration = record.duration(os::wall_clock());
  duration ? json_.number(to_seconds(*duration)) : json_.null();
  const auto quiet_time = quiet_time_of(task);
  json_.key("quiet_seconds");
  quiet_time ? json_.number(to_seconds(*quiet_time)) : json_.null();

  json_.key("metrics").begin_object();
  if (record.metrics) {
    for (const MetricValue& metric : record.metrics->found)
      json_.key(metric.name).number(metric.value);
  }
  json_.end_object().end_object();
  output_.pass_on();
}

void JsonTaskList::add_command(const TaskView& task) {
  static const Command none;
  const TaskRecord& record = task.record;
  const Command& command = record.command ? *record.command : none;
  json_.key("argv").strings(command.argv).key("env").begin_object();

  const bool is_next = record.progress.state == State::kPending || record.progress.attempts == 0;
  Variables own = task_variables(task.dir, record.id, record.progress.attempts + (is_next ? 1 : 0));
  constexpr const char* kDevices = "CUDA_VISIBLE_DEVICES";
  if (!task.kind.request.gpu.is_wanted() &&
      std::ranges::count(command.env, kDevices, &Variables::value_type::first) == 0) {
    own.emplace_back(kDevices, "");
  }
  for (const Variables* variables : {&command.env, &std::as_const(own)}) {
    for (const auto& [name, value] : *variables) json_.key(name).string(value);
  }
  json_.end_object().key("cwd").string(command.cwd).key("dir").string(task.dir);
}

void JsonTaskList::finish(const std::vector<std::string>& submissions,
                          const std::vector<search::Study>& searches,
                          const std::vector<WorkerStatus>& workers) {
  json_.end_array();
  if (!workers.empty()) {
    json_.key("workers").begin_array();
    for (const WorkerStatus& worker : workers) write_worker(json_, worker);
    json_.end_array();
  }
  if (!searches.empty()) {
    json_.key("searches").begin_array();
    for (const search::Study& study : searches) write_search(json_, study);
    json_.end_array();
  }
  if (!submissions.empty()) {
    json_.key("submissions").strings(submissions);
  }
  write_counts(json_, counts_).end_object();
  output_.write("\n");
}

void TextTaskList::add(const TaskView& task) {
  const TaskRecord& record = task.record;
  const State state = record.progress.state;
  ++counts_[state];
  std::string heading =
      fmt::format("# task {} ({})", record.id, label_of(record.step, record.params));
  if (state != State::kPending) heading += fmt::format(" is {}", name_of(state));
  if (record.is_stale()) heading += ", and stale";
  if (record.progress.redo) heading += ", to be redone";
  if (record.command && record.command->cwd != home_) {
    heading += " in " + printable(record.command->cwd);
  }
  output_.write(style_.paint(Ink::kDim, heading) + "\n");
  if (state != State::kPending || !record.command) return;

  const std::string command = as_typed(*record.command);
  for (const std::string_view line : split(command, '\n')) {
    output_.write(style_.width == SIZE_MAX ? std::string(line) : printable(line));
    output_.write("\n");
  }
}

}  // namespace muster
