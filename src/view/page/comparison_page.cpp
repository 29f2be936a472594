#include <algorithm>

#include <fmt/core.h>

#include "base/strings.h"
#include "view/page/pages.h"

namespace muster::page {
namespace {

using Verdict = Change::Verdict;

constexpr size_t kMostSentences = 20;
constexpr size_t kTableBytes = 4 << 20;

std::string sentences(const std::vector<std::string>& all, std::string_view css_class) {
  std::string html;
  for (size_t i = 0; i < std::min(all.size(), kMostSentences); ++i)
    html += paragraph(all[i], css_class);
  if (all.size() > kMostSentences)
    html += paragraph(fmt::format("and {} more", all.size() - kMostSentences), css_class);
  return html;
}

std::string outcome_of(const ComparisonContent& content) {
  const Comparison& comparison = content.comparison;
  const auto count = [&](Verdict verdict) {
    return with_commas(std::ranges::count(comparison.changes(), verdict, &Change::verdict));
  };
  std::vector<Tile> all = {{"Better in B", count(Verdict::kBetter), "beyond the noise"},
                           {"Worse in B", count(Verdict::kWorse), "beyond the noise"},
                           {"The same", count(Verdict::kSame), "or within the noise"}};
  for (const Tile& tile :
       {Tile{"Broken in B", count(Verdict::kBroken), "missing or not finite"},
        Tile{"Not known", count(Verdict::kUnknown), "for lack of repeats or values"}}) {
    if (tile.value != "0") all.push_back(tile);
  }
  return tiles(all) + card("Why the gate fails", sentences(content.objections, ""), "failure") +
         (content.objections.empty() ? sentences(comparison.new_failures(), "bad") : "") +
         sentences(comparison.unmatched(), "dim");
}

}  // namespace

Page comparison_page(const ComparisonContent& content) {
  const Results& results = content.comparison.results();
  const std::vector<Sweep>& sweeps = content.comparison.sweeps();
  Page page("B compared with A", fmt::format("A is {}, and B is {}", content.a, content.b));
  page.add_section("Outcome", outcome_of(content));

  const std::vector<Sheet> sheets = content.comparison.sheets();
  std::string tables;
  for (const Sheet& sheet : sheets)
    tables += table(sheet, {.bytes = kTableBytes / sheets.size(), .command = "muster compare"});
  Figures figures = sweep_figures(results, sweeps, content.options);
  std::ranges::move(curve_figures(results, sweeps, content.options, content.read_curves),
                    std::back_inserter(figures));
  page.add_section("Scaling", page.gallery(scaling_figures(results, sweeps, content.scaling)));
  page.add_section("Charts", page.gallery(figures));
  page.add_section("Changes", side_by_side(tables));
  page.add_section("Provenance", content.differences.rows.empty()
                                     ? paragraph("Nothing that was recorded differs.", "dim")
                                     : table(content.differences));
  return page;
}

}  // namespace muster::page
