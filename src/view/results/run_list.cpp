#include "view/results/run_list.h"

#include <algorithm>

#include <fmt/core.h>

#include "base/strings.h"
#include "base/unicode.h"
#include "text/json.h"
#include "view/results/provenance_report.h"
#include "view/text/table.h"

namespace muster {
namespace {

constexpr std::string_view kIndent = "  ";

Ink ink_of(RunSummary::Standing standing) {
  using enum RunSummary::Standing;
  if (standing == kRunning) return Ink::kCyan;
  if (standing == kDone) return Ink::kGreen;
  return standing == kFailed || standing == kUnreadable ? Ink::kRed : Ink::kYellow;
}

// "7/9, 1 failed". The first number is that of the tasks that have succeeded.
std::string tasks_text(const RunSummary& run) {
  if (run.standing == RunSummary::Standing::kUnreadable) return "";
  std::string text =
      fmt::format("{}/{}", with_commas(run.counts[State::kDone] + run.counts[State::kStopped]),
                  with_commas(run.counts.total()));
  for (const State state : {State::kFailed, State::kRunning, State::kQueued}) {
    if (run.counts[state] > 0)
      text += fmt::format(", {} {}", with_commas(run.counts[state]), name_of(state));
  }
  return run.stale > 0 ? fmt::format("{}, {} stale", text, with_commas(run.stale)) : text;
}

const std::string& remark_of(const RunSummary& run) {
  return run.problem.empty() ? run.note : run.problem;
}

Table table_of_runs(const std::vector<ListedRun>& runs, Timestamp now, bool is_whole) {
  using enum Table::Align;
  Table table;
  for (const auto& [heading, align] : {std::pair("name", kLeft),
                                       {"state", kWhole},
                                       {"tasks", kLeft},
                                       {"age", kRight},
                                       {"size", kRight},
                                       {"best", kRight},
                                       {"of", kLeft},
                                       {"folder", kWhole},
                                       {"note", kLeft}}) {
    table.add_column(heading, align);
  }
  for (const auto& [run, folder, size] : runs) {
    const auto& best = run.best;
    table.add_row({{run.name, Ink::kBold},
                   {name_of(run.standing), ink_of(run.standing)},
                   tasks_text(run),
                   age_text(now - run.launched),
                   size ? format_bytes(*size) : "",
                   best ? format_metric(best->value) : "",
                   best ? best->metric + (best->unit.empty() ? "" : " [" + best->unit + "]") : "",
                   {is_whole ? folder : "", Ink::kDim},
                   is_whole ? remark_of(run) : ""});
  }
  return table;
}

// The end of a path says most.
std::string without_start(std::string_view text, size_t width) {
  if (display_width(text) <= width) return std::string(text);
  while (!text.empty() && display_width(text) + 3 > width) take_character(text);
  return fmt::format("...{}", text);
}

void write_best(const BestValue& best, JsonWriter& json) {
  json.begin_object().key("step").string(best.step).key("metric").string(best.metric);
  json.key("goal").string(best.goal == Goal::kMin ? "min" : "max").key("value").number(best.value);
  json.key("unit").string_or_null(best.unit).end_object();
}

}  // namespace

std::string age_text(Duration age) {
  const int64_t seconds =
      std::max<int64_t>(std::chrono::floor<std::chrono::seconds>(age).count(), 0);
  for (const auto& [unit, length] : {std::pair('d', 86'400), {'h', 3600}, {'m', 60}}) {
    if (seconds >= length) return fmt::format("{}{}", seconds / length, unit);
  }
  return fmt::format("{}s", seconds);
}

std::string run_list_text(const std::vector<ListedRun>& runs, Timestamp now, const Style& style) {
  const Table whole = table_of_runs(runs, now, true);
  if (fits_width(whole.render({}), style.width)) return whole.render(style);

  const Table brief = table_of_runs(runs, now, false);
  const std::string plain = brief.render({.width = style.width});
  const bool fits = fits_width(plain, style.width);
  const std::string table =
      fits ? brief.render(style) : plain;  // A cut must not split a colour's code.
  const std::vector<std::string_view> lines = split(table, '\n');
  const size_t room = std::max(style.width, kIndent.size()) - kIndent.size();
  std::string text;
  for (size_t i = 0; i <= runs.size(); ++i) {
    text += (fits ? std::string(lines[i]) : ellipsize(lines[i], style.width)) + "\n";
    if (i == 0) continue;
    const ListedRun& run = runs[i - 1];
    text += fmt::format("{}{}\n", kIndent,
                        style.paint(Ink::kDim, without_start(printable(run.folder), room)));
    if (const std::string& remark = remark_of(run.summary); !remark.empty())
      text += fmt::format("{}{}\n", kIndent, ellipsize(printable(remark), room));
  }
  return text;
}

std::string run_list_json(const std::vector<ListedRun>& runs, Timestamp now) {
  std::string text;
  JsonWriter json(text);
  json.begin_array();
  for (const auto& [run, folder, size] : runs) {
    json.begin_object().key("name").string(run.name).key("dir").string(run.dir);
    json.key("state").string(name_of(run.standing)).key("counts").begin_object();
    for (const State state : kStates) {
      if (run.counts[state] > 0) json.key(name_of(state)).integer(run.counts[state]);
    }
    json.end_object().key("stale").integer(run.stale).key("note").string_or_null(run.note);
    json.key("launched").string(iso_text(run.launched));
    json.key("age_seconds").number(std::max(to_seconds(now - run.launched), 0.0));
    size ? json.key("bytes").integer(size->count) : json.key("bytes").null();
    json.key("best");
    run.best ? write_best(*run.best, json) : void(json.null());
    json.key("problem").string_or_null(run.problem).end_object();
  }
  json.end_array();
  return text + "\n";
}

}  // namespace muster
