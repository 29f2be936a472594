#include <unistd.h>

#include <algorithm>
#include <cmath>
#include <set>
#include <utility>

#include "base/errors.h"
#include "base/strings.h"
#include "base/unicode.h"
#include "cli/commands.h"
#include "cli/results_shared.h"
#include "engine/read/run_history.h"
#include "view/results/columns.h"
#include "view/results/provenance_report.h"
#include "view/text/output.h"

namespace muster::cli {
namespace {

constexpr size_t kMostLines = 20;

double parse_limit(std::string_view text) {
  const auto percent =
      text.ends_with('%') ? parse_number(trim(text.substr(0, text.size() - 1))) : std::nullopt;
  if (percent >= 0.0 && std::isfinite(*percent)) return *percent / 100;
  throw UsageError(fmt::format("--fail-if-worse cannot be '{}'", text),
                   "give a percentage with its sign, such as 5%");
}

// Why B does not pass.
Words objections_to(const Comparison& comparison, double limit) {
  Words objections = comparison.new_failures();
  std::ranges::copy(comparison.uncompared(), std::back_inserter(objections));
  for (const Change& change : comparison.changes()) {
    const bool has_moved =
        change.verdict == Change::Verdict::kHigher || change.verdict == Change::Verdict::kLower;
    if (has_moved && std::abs(change.share) > limit) {
      objections.push_back(fmt::format("{} has changed by {}, and has no goal to be judged by",
                                       comparison.name_of(change), percent_text(change.share)));
    }
    if (!change.fails(limit)) continue;
    objections.push_back(
        change.verdict == Change::Verdict::kBroken
            ? fmt::format("{} is {} in B", comparison.name_of(change),
                          change.b.n > 0 ? format_metric(change.b.mean) : "missing")
            : fmt::format("{} is worse: {}", comparison.name_of(change),
                          percent_text(change.share)));
  }
  return objections;
}

void print_some(std::string_view start, const Words& lines) {
  for (size_t i = 0; i < std::min(lines.size(), kMostLines); ++i)
    print_message(fmt::format("{}{}\n", start, printable(lines[i])));
  if (lines.size() > kMostLines)
    print_message(fmt::format("and {} more\n", lines.size() - kMostLines));
}

void ask_for_goals(const Comparison& comparison) {
  std::set<std::string> names;
  for (const Change& change : comparison.changes()) {
    const ResultColumn& metric = comparison.results().columns[change.metric];
    if (!metric.goal_in(change.step)) names.insert(metric.name);
  }
  if (names.empty()) return;
  print_warning(
      fmt::format("the gate does not know whether higher or lower is better for {}, so a "
                  "change either way fails it",
                  some_of({names.begin(), names.end()})),
      fmt::format("add --goal {}=max or =min, or give the metric a 'goal' in the campaign",
                  *names.begin()));
}

void warn_of_unjudged(const Comparison& comparison, double limit) {
  const auto count = std::ranges::count_if(comparison.changes(), [&](const Change& change) {
    return change.verdict == Change::Verdict::kUnknown &&
           (change.goal ? change.exceeds(limit) : std::abs(change.share) > limit);
  });
  if (count == 0) return;
  print_warning(fmt::format("{} beyond the limit, but without repeats cannot be told from noise",
                            count_of(count, "change is", "changes are")),
                "give the step 'repeats: 5', at least in one of the runs");
}

std::string json_of(const Comparison& comparison, const Sheet& differences,
                    const Words& objections) {
  std::string text;
  JsonWriter json(text);
  comparison.write_changes(json.begin_object().key("changes"));
  json.key("differences").begin_array();
  for (const std::vector<Cell>& row : differences.rows) {
    json.begin_object()
        .key("what")
        .string(row[0].text)
        .key("a")
        .string(row[1].text)
        .key("b")
        .string(row[2].text)
        .end_object();
  }
  json.end_array();
  for (const auto& [key, list] : {std::pair("unmatched", &comparison.unmatched()),
                                  std::pair("new_failures", &comparison.new_failures()),
                                  std::pair("objections", &objections)}) {
    json.key(key).strings(*list);
  }
  json.end_object();
  return text + "\n";
}

std::string comparison_text(const std::string& format, const Comparison& comparison,
                            const Sheet& differences) {
  std::vector<Sheet> sheets = comparison.sheets();
  if (!differences.rows.empty()) sheets.push_back(differences);
  return sheets_text(sheets, format, Style::of(STDOUT_FILENO));
}

struct Side {
  std::unique_ptr<RunView> view;
  RunHistory history;
  Words gaps;
};

Side load_side(const std::string& name, const std::string& word, SelectionText selection,
               ResultLoader& loader) {
  selection.ids = {word};
  const Target target = find_target(std::move(selection));
  auto view = open_view(target.folder);
  const size_t column = loader.results.column_for(kSideColumn, ResultColumn::Source::kParam);
  loader.load(*view, {target.selection},
              [&](const TaskView&, ResultRow& row) { row.set(column, name); });
  RunHistory history = read_history(*view, {target.selection});
  Words gaps = std::exchange(loader.caveats, {}).sentences();
  for (std::string& gap : gaps) gap = fmt::format("in {}, {}", name, gap);
  return {std::move(view), std::move(history), std::move(gaps)};
}

}  // namespace

Exit compare_command(const Words& words) {
  Arguments arguments(
      "compare", "A B [OPTIONS]",
      "Shows how each metric has changed from run A to run B, and what else differs.\n\n"
      "A and B are run folders or campaign files.");
  std::optional<std::string> limit_text;
  std::optional<std::string> format_name;
  std::optional<std::string> path;
  bool json = false;
  ResultFlags flags;
  SelectionText selection;
  arguments.option("--fail-if-worse", "5%", limit_text,
                   "Exit with 1 if B is so much worse, beyond the noise");
  arguments.option("--format", "FORMAT", format_name,
                   "table (the default), json, markdown or latex");
  arguments.flag("--json", json, "The same as --format json");
  arguments.option("-o,--output", "FILE", path, "Also write a page with overlaid charts");
  flags.add_to(arguments, {"metrics", "derive", "unit", "goal"});
  flags.add_for_charts_to(arguments);
  add_selection_options(arguments, selection);
  const Words runs = arguments.parse(words);
  if (runs.size() != 2)
    throw UsageError("give two runs to compare",
                     "for example: muster compare runs/bench runs/bench-2");
  const std::string format =
      parse_format(format_name, json, {"table", "json", "markdown", "latex"});
  const double limit = limit_text ? parse_limit(*limit_text) : INFINITY;
  if (path) check_output_file(*path);

  ResultLoader loader;
  // A word of digits alone would be taken for the id of a task.
  const auto as_run = [](const std::string& word) {
    return word.find_first_not_of("0123456789,-") == std::string::npos ? "./" + word : word;
  };
  const Side a = load_side("A", as_run(runs[0]), selection, loader);
  const Side b = load_side("B", as_run(runs[1]), selection, loader);
  const ResultOptions options = flags.over(b.view->run());
  complete_columns(loader.results, options);
  const Comparison comparison(loader.results, options);
  Sheet differences = provenance_differences(a.history, b.history);
  differences.title = "What else differs";
  differences.rows.insert(differences.rows.begin(), comparison.constants().begin(),
                          comparison.constants().end());
  const Words objections = limit_text ? objections_to(comparison, limit) : Words();

  if (path) {
    write_page(page::comparison_page(
                   {a.view->folder().shown(), b.view->folder().shown(), comparison, options,
                    page::find_scaling(loader.results, comparison.sweeps(), options), differences,
                    objections, loader.curve_reader()}),
               *path);
  }
  if (path != "-")
    print_output(format == "json" ? json_of(comparison, differences, objections)
                                  : comparison_text(format, comparison, differences));
  print_some("note: ", comparison.unmatched());
  for (const Side* side : {&a, &b}) {
    for (const std::string& gap : side->gaps) print_warning(gap);
  }
  if (!limit_text) {
    print_some("note: ", comparison.new_failures());
    print_some("note: ", comparison.uncompared());
  }
  if (limit_text) ask_for_goals(comparison);
  warn_of_unjudged(comparison, limit);
  print_some("fails: ", objections);
  return objections.empty() ? Exit::kSuccess : Exit::kTaskFailed;
}

}  // namespace muster::cli
