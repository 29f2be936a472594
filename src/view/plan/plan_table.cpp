#include "view/plan/plan_table.h"

#include <algorithm>

#include <fmt/core.h>

#include "base/strings.h"
#include "view/text/table.h"

namespace muster {
namespace {

using batchplan::Allotment;
using batchplan::Fraction;
using batchplan::Plan;

std::string format_epochs(double epochs) {
  return epochs < 1 ? fmt::format("{:#.3g}", epochs) : fmt::format("{:.2f}", epochs);
}

std::string format_spread(const PlanView& view, const Plan& plan) {
  const std::optional<Fraction> spread = spread_of(view.request, plan);
  return spread ? fmt::format("{:.5f}", spread->value()) : "infinite";
}

Table dataset_table(const PlanView& view) {
  Table table;
  table.add_column("dataset");
  for (const char* heading :
       {"batch", "share", "gpus", "per gpu", "max", "epochs", "loss weight"}) {
    table.add_column(heading, Table::Align::kRight);
  }
  table.add_column("cap", Table::Align::kWhole);

  const int64_t total = view.plan.total_batch();
  for (size_t i = 0; i < view.plan.allotments.size(); ++i) {
    const batchplan::Dataset& dataset = view.request.datasets[i];
    const Allotment& allotment = view.plan.allotments[i];
    const bool is_faulty = allotment.per_gpu > dataset.max_per_gpu || allotment.per_gpu == 0;
    table.add_row({dataset.name,
                   std::to_string(allotment.batch()),
                   fmt::format("{:.1f}%", 100 * Fraction{allotment.batch(), total}.value()),
                   std::to_string(allotment.gpus),
                   {std::to_string(allotment.per_gpu), is_faulty ? Ink::kRed : Ink::kPlain},
                   {std::to_string(dataset.max_per_gpu), Ink::kDim},
                   format_epochs(view.epochs(i)),
                   fmt::format("{:.12g}", allotment.loss_weight),
                   {allotment.capped ? "capped" : "", Ink::kYellow}});
  }
  table.add_row({{"total", Ink::kBold},
                 {std::to_string(total), Ink::kBold},
                 "",
                 {std::to_string(view.plan.total_gpus()), Ink::kBold}});
  return table;
}

std::string summary(const PlanView& view) {
  const bool has_capped = std::ranges::any_of(view.plan.allotments, &Allotment::capped);
  return fmt::format(
      "{} of {}, batch {} ({} requested)\n"
      "{}: {} epochs on average, spread {}{}\n"
      "{:.0f} iterations per 100 epochs\n",
      count_of(view.nodes(), "node"), count_of(view.request.gpus_per_node, "GPU"),
      view.plan.total_batch(), view.request.batch,
      fmt::format("{} iteration{}", view.iters, view.iters == 1 ? "" : "s"),
      format_epochs(view.mean_epochs()), format_spread(view, view.plan),
      has_capped ? ", without the capped" : "", view.iters_per_100_epochs());
}

Table neighbour_table(const PlanView& view) {
  Table table;
  for (const char* heading : {"nodes", "spread", "batch"}) {
    table.add_column(heading, Table::Align::kRight);
  }
  table.add_column("", Table::Align::kWhole);
  for (const auto& [nodes, answer] : view.neighbours) {
    if (!answer.plan) {
      table.add_row(
          {std::to_string(nodes), "-", "-", answer.gave_up ? "none found" : "impossible"});
      continue;
    }
    const char* const doubt = answer.plan->spread_bound ? "best found" : "";
    table.add_row({std::to_string(nodes), format_spread(view, *answer.plan),
                   std::to_string(answer.plan->total_batch()),
                   nodes == view.nodes()
                       ? Cell(fmt::format("the fewest within --spread {}",
                                          view.request.spread.value_or(batchplan::kUsualSpread)),
                              Ink::kGreen)
                       : Cell(doubt)});
  }
  return table;
}

}  // namespace

std::string plan_as_table(const PlanView& view, const Style& style) {
  std::string text = dataset_table(view).render(style) + "\n" + summary(view);
  if (!view.neighbours.empty()) text += "\n" + neighbour_table(view).render(style);
  return text;
}

}  // namespace muster
