#include "view/results/run_list.h"

#include <algorithm>

#include <fmt/core.h>

#include "base/strings.h"
#include "base/unicode.h"
#include "text/json.h"
#include "view/results/provenance_report.h"
#include "view/text/counts_json.h"
#include "view/text/table.h"

namespace muster {
namespace {

constexpr std::string_view kIndent = "  ";
constexpr size_t kNarrowestNote = 40;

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

std::string metric_text(const BestValue& best) {
  return best.unit.empty() ? best.metric : fmt::format("{} [{}]", best.metric, best.unit);
}

enum class LastColumn : size_t { kSize = 4, kBest = 6, kFolder, kNote };  // As in run_sheet().

Table table_of_runs(const std::vector<ListedRun>& runs, Timestamp now, LastColumn last) {
  using enum Table::Align;
  Sheet sheet = run_sheet(runs, now);
  sheet.columns.resize(static_cast<size_t>(last) + 1);
  Table table;
  for (const Sheet::Column& column : sheet.columns) {
    const bool is_uncut = column.heading == "state" || column.heading == "folder";
    table.add_column(column.heading, column.is_number ? kRight : is_uncut ? kWhole : kLeft);
  }
  for (std::vector<Cell>& row : sheet.rows) {
    row.resize(sheet.columns.size());
    table.add_row(std::move(row));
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
  json.key("goal").string(name_of(best.goal)).key("value").number(best.value);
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

Sheet run_sheet(const std::vector<ListedRun>& runs, Timestamp now) {
  Sheet sheet{.columns = {{"name"},
                          {"state"},
                          {"tasks"},
                          {"age", true},
                          {"size", true},
                          {"best", true},
                          {"of"},
                          {"folder"},
                          {"note"}}};
  for (const auto& [run, folder, size] : runs) {
    const auto& best = run.best;
    sheet.rows.push_back({{run.name, Ink::kBold},
                          {name_of(run.standing), ink_of(run.standing)},
                          tasks_text(run),
                          age_text(now - run.launched),
                          size ? format_bytes(*size) : "",
                          best ? format_metric(best->value) : "",
                          best ? metric_text(*best) : "",
                          {folder, Ink::kDim},
                          remark_of(run)});
  }
  return sheet;
}

std::string run_list_text(const std::vector<ListedRun>& runs, Timestamp now, const Style& style) {
  const auto fits = [&](LastColumn last, size_t room) {
    return room <= style.width &&
           fits_width(table_of_runs(runs, now, last).render({}), style.width - room);
  };
  if (fits(LastColumn::kNote, 0) || fits(LastColumn::kFolder, kNarrowestNote))
    return table_of_runs(runs, now, LastColumn::kNote).render(style);

  const auto cut = [&](LastColumn last) {
    return table_of_runs(runs, now, last).render({.width = style.width});
  };
  LastColumn last = LastColumn::kFolder;
  if (!fits(last, 0)) last = LastColumn::kBest;
  if (!fits_width(cut(last), style.width)) last = LastColumn::kSize;
  // Lines that are still too wide get no colours, whose codes a cut would split.
  const bool is_too_wide = !fits_width(cut(last), style.width);
  const std::string table = is_too_wide ? cut(last) : table_of_runs(runs, now, last).render(style);
  const std::vector<std::string_view> lines = split(table, '\n');
  const size_t room = std::max(style.width, kIndent.size()) - kIndent.size();
  std::string text;
  const auto add_below = [&](std::string_view line, Ink ink = Ink::kPlain) {
    if (!line.empty())
      text += fmt::format("{}{}\n", kIndent, style.paint(ink, ellipsize(printable(line), room)));
  };
  for (size_t i = 0; i <= runs.size(); ++i) {
    text += (is_too_wide ? ellipsize(lines[i], style.width) : std::string(lines[i])) + "\n";
    if (i == 0) continue;
    const auto& [run, folder, size] = runs[i - 1];
    if (run.best && last < LastColumn::kBest)
      add_below(
          fmt::format("best {} of {}", format_metric(run.best->value), metric_text(*run.best)));
    if (last < LastColumn::kFolder) add_below(without_start(printable(folder), room), Ink::kDim);
    add_below(remark_of(run));
  }
  return text;
}

std::string run_list_json(const std::vector<ListedRun>& runs, Timestamp now) {
  std::string text;
  JsonWriter json(text);
  json.begin_array();
  for (const auto& [run, folder, size] : runs) {
    json.begin_object().key("name").string(run.name).key("dir").string(run.dir);
    json.key("state").string(name_of(run.standing));
    write_counts(json, run.counts)
        .key("stale")
        .integer(run.stale)
        .key("note")
        .string_or_null(run.note);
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
