#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cmath>
#include <cstring>

#include <fmt/core.h>

#include "base/errors.h"
#include "base/strings.h"
#include "base/unicode.h"
#include "batchplan/exact.h"
#include "batchplan/obstacle.h"
#include "batchplan/unihcp.h"
#include "cli/commands.h"
#include "cli/plan_options.h"
#include "formats/datasets/dataset_table.h"
#include "os/file.h"
#include "text/encoding.h"
#include "view/plan/plan_exports.h"
#include "view/plan/plan_table.h"
#include "view/text/output.h"

namespace muster::cli {
namespace {

using batchplan::Breakdown;
using batchplan::Dataset;
using batchplan::Plan;
using batchplan::Request;

std::vector<Dataset> read_datasets(const std::string& path) {
  std::optional<std::string> bytes =
      os::read_file(path == "-" ? "/dev/stdin" : path, datasets::kLargestTable + 1);
  if (!bytes) throw UsageError(fmt::format("cannot read '{}': {}", path, std::strerror(errno)));
  if (bytes->size() > datasets::kLargestTable) {
    throw UsageError(
        fmt::format("'{}' is larger than {}", path, format_bytes({datasets::kLargestTable})),
        "the table has a row for each dataset, not for each sample");
  }
  Diagnostics diagnostics;
  std::vector<Dataset> table = datasets::read_table(decode_source(path, *bytes), diagnostics);
  diagnostics.throw_if_errors();
  print_message(diagnostics.render(Style::of(STDERR_FILENO).colour));
  return table;
}

void check_caps(const Request& request) {
  const auto is_capped = [](const Dataset& dataset) { return dataset.capped == true; };
  const auto first = std::ranges::find_if(request.datasets, is_capped);
  if (first != request.datasets.end() && !request.max_gpus) {
    throw UsageError(fmt::format("'{}' is capped, but there is no cap", printable(first->name)),
                     "say with --max-gpus how many GPUs a capped dataset gets");
  }
  if (std::ranges::all_of(request.datasets, is_capped)) {
    throw UsageError("every dataset is capped, which leaves nothing to plan",
                     "clear 'capped' for at least one");
  }
}

Plan exact_plan(const Request& request) {
  check_caps(request);
  const batchplan::Answer answer = plan_exactly(request);
  if (answer.plan) return *answer.plan;
  if (answer.gave_up) {
    throw UsageError("this is too large to search through, and no plan was found",
                     request.nodes ? "allow a wider range between --batch and --max-batch"
                                   : "choose the number of nodes with --nodes, or raise --spread");
  }
  const batchplan::Obstacle obstacle = find_obstacle(request);
  throw UsageError(printable(obstacle.reason),
                   obstacle.remedies.empty()
                       ? ""
                       : "the nearest that works is " + join(obstacle.remedies, ", or "));
}

std::string describe(const Breakdown& breakdown, const Request& request) {
  const Plan& last = breakdown.last_trial;
  if (breakdown.kind == Breakdown::Kind::kDividesByZero) {
    return "would crash with a division by zero: it averages the epochs of the datasets that are "
           "not capped, and none of those has a batch";
  }
  if (breakdown.kind == Breakdown::Kind::kOutOfRange) {
    return last.total_gpus() > batchplan::kMostGpus
               ? fmt::format("would go past {}", count_of(batchplan::kMostGpus, "GPU"))
               : "would never end in practice: it needs more than 2^53 trials";
  }
  return fmt::format(
      "would never end: with every dataset capped it stays at {}",
      last.total_batch() < request.batch
          ? fmt::format("a batch of {}, below {}", last.total_batch(), request.batch)
          : fmt::format("{}, which do not fill whole nodes", count_of(last.total_gpus(), "GPU")));
}

Plan unihcp_plan(const Request& request, double up_threshold) {
  const auto result = plan_as_unihcp(request, up_threshold);
  if (const auto* plan = std::get_if<Plan>(&result)) return *plan;
  throw UsageError("UniHCP's planner " + describe(std::get<Breakdown>(result), request),
                   "the default method finds a plan, or says which limit is in the way");
}

int64_t iters_for(double epochs, const Request& request, const Plan& plan) {
  return std::max<int64_t>(1, std::llrint(epochs / mean_epochs(request, plan, 1)));
}

std::string render(const PlanView& view, const std::string& format) {
  if (format == "json") return plan_as_json(view);
  if (format == "csv") return plan_as_csv(view);
  if (format == "unihcp") return plan_as_unihcp_tasks(view);
  if (format == "campaign") return plan_as_campaign_row(view);
  return plan_as_table(view, Style::of(STDOUT_FILENO));
}

}  // namespace

Exit plan_command(const Words& words) {
  const PlanOptions options = parse_plan_options(words);
  Request request = options.request;
  request.datasets = read_datasets(options.file);

  const bool is_exact = options.method == "exact";
  const Plan plan = is_exact ? exact_plan(request) : unihcp_plan(request, options.up_threshold);
  PlanView view{request, plan, options.method,
                options.iters ? *options.iters : iters_for(options.epochs.value(), request, plan)};
  if (is_exact && !request.nodes && (options.format == "table" || options.format == "json")) {
    view.neighbours = neighbours_of(request, plan);
  }

  print_output(render(view, options.format));
  for (const PlanWarning& warning : view.warnings()) print_warning(warning.message, warning.hint);
  return Exit::kSuccess;
}

}  // namespace muster::cli
