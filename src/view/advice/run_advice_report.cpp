#include "view/advice/run_advice_report.h"

#include <fmt/core.h>

#include "base/strings.h"
#include "text/json.h"
#include "view/advice/advice_report.h"

namespace muster {
namespace {

std::string subject_of(const RunAdvice::Group& group) {
  if (group.tasks.size() == 1) return fmt::format("{} (task {})", group.step, group.tasks.front());
  return fmt::format("{} ({} of {} tasks)", group.step, group.tasks.size(), group.judged);
}

}  // namespace

std::string run_finding_lines(const RunAdvice& advice, size_t most, const Style& style) {
  const std::vector<RunAdvice::Group> groups = advice.groups();
  std::string text;
  for (size_t i = 0; i < groups.size() && i < most; ++i) {
    text += finding_lines(subject_of(groups[i]), groups[i].typical, style);
  }
  if (groups.size() > most)
    text += fmt::format("'muster advise' has {} more\n", groups.size() - most);
  return text;
}

std::string run_advice_text(const RunAdvice& advice, const Style& style) {
  std::string text = run_finding_lines(advice, SIZE_MAX, style);
  if (text.empty() && advice.judged() > 0) {
    text = fmt::format("nothing to advise on {}\n", count_of(advice.judged(), "task"));
  }
  if (advice.too_short() > 0) {
    text += fmt::format("{} too short to judge\n",
                        count_of(advice.too_short(), "task was", "tasks were"));
  }
  if (text.empty()) text = "none of these tasks has run yet\n";
  for (const std::string& note : advice.notes) text += fmt::format("note: {}\n", note);
  return text;
}

std::string run_advice_json(const RunAdvice& advice) {
  std::string text;
  JsonWriter json(text);
  json.begin_object().key("gpus").begin_array();
  for (const auto& [index, means] : advice.gpus()) {
    json.begin_object().key("index").integer(index).key("samples").integer(means.samples);
    json.key("mean_util");
    means.util_count > 0 ? json.number(means.util_sum / means.util_count) : json.null();
    json.key("mean_memory_mib");
    means.memory_count > 0 ? json.number(means.memory_sum / means.memory_count) : json.null();
    json.end_object();
  }
  json.end_array().key("findings").begin_array();
  for (const RunAdvice::Group& group : advice.groups()) {
    write_finding_fields(json.begin_object(), group.typical);
    json.key("step").string(group.step).key("tasks").begin_array();
    for (const TaskId task : group.tasks) json.integer(task);
    json.end_array().end_object();
  }
  json.end_array()
      .key("too_short")
      .boolean(advice.judged() == 0)
      .key("notes")
      .strings(advice.notes)
      .end_object();
  return text + "\n";
}

}  // namespace muster
