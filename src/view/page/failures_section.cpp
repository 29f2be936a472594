#include <algorithm>

#include <fmt/core.h>

#include "base/strings.h"
#include "base/unicode.h"
#include "probe/provenance/secrets.h"
#include "view/page/sections.h"
#include "view/progress/failure.h"

namespace muster::page {
namespace {

constexpr size_t kMostCauses = 30;
constexpr size_t kMostLogs = 3;
constexpr size_t kMostNamed = 50;
constexpr size_t kWidestHeading = 140;

struct Cause {
  std::string error_line;
  std::vector<const TaskFailure*> tasks;
  std::vector<std::string> logs;  // The logs of the first few tasks.
};

// The line of a log's end that most likely says what went wrong.
std::string error_line_in(std::string_view details) {
  std::string_view last;
  std::string_view last_error;
  for (const std::string_view line : split(details, '\n')) {
    if (!trim(line).starts_with('|')) continue;
    // srun only repeats the exit code, before or after the program's own words.
    if (line.find("srun: error: ") != kNowhere && line.find(": Exited with") != kNowhere) continue;
    last = trim(trim(line).substr(1));
    const std::string lower = to_lower(last);
    if (lower.find("error") != std::string::npos || lower.find("exception") != std::string::npos)
      last_error = last;
  }
  return std::string(last_error.empty() ? last : last_error);
}

// `words` without sizes, addresses and paths, which differ between tasks with the same fault.
std::string gist_of(std::string_view words) {
  std::string gist;
  for (const std::string_view word : split(words, ' ')) {
    if (word.find_first_of("0123456789/") == std::string_view::npos) gist.append(word) += ' ';
  }
  return gist;
}

std::vector<Cause> causes_of(std::span<const TaskFailure> task_failures) {
  std::vector<Cause> causes;
  std::map<std::string, size_t> places;
  for (const TaskFailure& trouble : task_failures) {
    const bool has_failed = trouble.state == State::kFailed;
    const std::string log =
        has_failed && !trouble.dir.empty() ? without_secrets(failure_details(trouble.dir, {})) : "";
    const std::string words = error_line_in(log);
    const std::string reason =
        trouble.reason.starts_with("exit") ? trouble.reason : gist_of(trouble.reason);
    const std::string key = fmt::format("{}\n{}\n{}", trouble.step, name_of(trouble.state),
                                        has_failed ? reason + gist_of(words) : "");
    const auto [place, is_new] = places.try_emplace(key, causes.size());
    if (is_new) causes.push_back({words});
    Cause& cause = causes[place->second];
    cause.tasks.push_back(&trouble);
    if (has_failed && cause.logs.size() < kMostLogs)
      cause.logs.push_back(replace_all("\n" + log, "\n    ", "\n").substr(1));
  }
  std::ranges::stable_sort(causes, std::greater(), [](const Cause& cause) {
    return std::pair(cause.tasks.front()->state == State::kFailed, cause.tasks.size());
  });
  return causes;
}

std::string cause_card(const Cause& cause) {
  const TaskFailure& first = *cause.tasks.front();
  const auto line_of = [](const TaskFailure& task) {
    return fmt::format("Task {} ({}): {}", task.id, task.label, task.reason);
  };
  std::string rest;
  for (size_t i = 1; i < std::min(cause.tasks.size(), kMostNamed); ++i) {
    rest += paragraph(line_of(*cause.tasks[i]), "dim") +
            (i < cause.logs.size() ? preformatted(cause.logs[i]) : "");
  }
  if (cause.tasks.size() > kMostNamed) rest += paragraph("'muster status' has the rest.", "dim");
  return card(
      fmt::format(
          "{} of {} {}{}", count_of(std::ssize(cause.tasks), "task"), first.step,
          name_of(first.state),
          cause.error_line.empty() ? "" : ": " + ellipsize(cause.error_line, kWidestHeading)),
      paragraph(line_of(first), "dim") +
          (cause.logs.empty() ? "" : preformatted(cause.logs.front())) +
          folded(fmt::format("{} like it", count_of(std::ssize(cause.tasks) - 1, "other")), rest),
      first.state == State::kFailed ? "failure" : "");
}

}  // namespace

std::string failures_section(std::span<const TaskFailure> task_failures) {
  const std::vector<Cause> causes = causes_of(task_failures);
  std::string html;
  for (size_t i = 0; i < std::min(causes.size(), kMostCauses); ++i) html += cause_card(causes[i]);
  if (causes.size() > kMostCauses) {
    html += paragraph(fmt::format("There are {} rarer causes; 'muster status' lists every failure.",
                                  causes.size() - kMostCauses),
                      "warn");
  }
  return html;
}

}  // namespace muster::page
