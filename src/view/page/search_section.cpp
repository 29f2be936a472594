#include <algorithm>

#include <fmt/core.h>

#include "base/strings.h"
#include "search/trials/findings.h"
#include "view/page/sections.h"
#include "view/text/number_column.h"

namespace muster::page {
namespace {

constexpr size_t kMostSearchesPlotted = 6;
constexpr size_t kMostSearchesListed = 200;
constexpr size_t kLeadersListed = 5;

std::string as_sentence(std::string text) {
  text.front() = static_cast<char>(std::toupper(text.front()));
  return text + ".";
}

std::string leaders_table(const search::Rule& rule, const search::Study& study) {
  std::vector<const search::Study::Entry*> leaders;
  for (const search::Study::Entry& trial : study.trials()) {
    if (trial.score.competes()) leaders.push_back(&trial);
  }
  std::ranges::stable_sort(leaders, [&](const auto* a, const auto* b) {
    return is_better(a->score.value, b->score.value, rule.goal);
  });
  leaders.resize(std::min(leaders.size(), kLeadersListed));

  Sheet sheet{.title = "Best trials of the " + study.title(),
              .columns = {{"trial", true}, {rule.metric, true}, {"n", true}}};
  for (const search::SearchedParam& param : rule.params)
    sheet.columns.push_back({param.name, !param.dimension.is_category()});
  NumberColumn values;
  for (const search::Study::Entry* trial : leaders) values.add(trial->score.value);
  for (const search::Study::Entry* trial : leaders) {
    std::vector<Cell> row = {
        std::to_string(trial->number),
        Cell(values.format(trial->score.value), sheet.rows.empty() ? Ink::kBold : Ink::kPlain),
        std::to_string(trial->score.repeats)};
    for (const search::SearchedParam& param : rule.params)
      row.emplace_back(search::text_in_setting(trial->setting, param.name));
    sheet.rows.push_back(std::move(row));
  }
  return table(sheet);
}

}  // namespace

std::string search_section(const RunContent& run, Page& page) {
  if (!run.search || run.search->metric.empty()) return "";
  const search::Rule& rule = *run.search;
  std::string html;
  for (size_t place = 0; place < std::min(run.studies.size(), kMostSearchesListed); ++place) {
    const search::Study& study = run.studies[place];
    html += paragraph(as_sentence(study.standing().progress));
    for (const std::string& note : search::edge_notes(rule, study)) html += paragraph(note, "warn");
    html += leaders_table(rule, study);
    if (place < kMostSearchesPlotted) html += page.gallery(search_figures(rule, study));
  }
  if (run.studies.size() > kMostSearchesPlotted) {
    html += paragraph(
        fmt::format("Only the first {} of {} searches have charts; --where chooses others.",
                    kMostSearchesPlotted, with_commas(std::ssize(run.studies))),
        "dim");
  }
  return html +
         paragraph(
             "The best of many noisy trials looks better than it is. For a number to report, "
             "run the best few again on fresh seeds, in a step whose 'pick' has 'top'.",
             "dim");
}

}  // namespace muster::page
