#include "cli/plan_options.h"

#include <cmath>

#include <fmt/core.h>

#include "base/errors.h"
#include "base/strings.h"
#include "batchplan/unihcp.h"
#include "cli/commands.h"

namespace muster::cli {
namespace {

using Text = std::optional<std::string>;

constexpr const char* kExample = "as in: muster plan datasets.csv --batch 3200 --iters 10000";

// The options as they were typed.
struct Typed {
  Text batch, iters, epochs;
  Text gpus_per_node, nodes, spread, max_gpus, max_batch;
  Text method, up_threshold, format;
  bool json = false;
  Words files;
};

Typed read_words(const Words& words) {
  Arguments arguments(
      "plan", "DATASETS.csv --batch N --iters N [OPTIONS]",
      "Gives each dataset its GPUs, its batch on each and its loss weight, so that all make about\n"
      "the same number of epochs and whole nodes are filled. The table is CSV or YAML, with the\n"
      "columns dataset, size and max_per_gpu, and optionally sample_weight and capped.");
  Typed typed;
  arguments.heading("Training");
  arguments.option("--batch", "N", typed.batch, "The least batch, over all datasets");
  arguments.option("--iters", "N", typed.iters, "Iterations to train for");
  arguments.option("--epochs", "X", typed.epochs, "Or the mean epochs, to solve for iterations");
  arguments.heading("Limits");
  arguments.option("--gpus-per-node", "N", typed.gpus_per_node, "GPUs in a node (8)");
  arguments.option("--nodes", "N", typed.nodes, "Use exactly so many nodes");
  arguments.option("--spread", "X", typed.spread,
                   "Or the fewest with most/fewest epochs <= X (1.05)");
  arguments.option("--max-gpus", "N", typed.max_gpus, "The most GPUs for one dataset");
  arguments.option("--max-batch", "N", typed.max_batch, "The largest batch, over all datasets");
  arguments.heading("Method and output");
  arguments.option("--method", "METHOD", typed.method, "exact (the default) or unihcp");
  arguments.option("--up-threshold", "X", typed.up_threshold,
                   "For unihcp: the overflow that earns a GPU (0.5)");
  arguments.option("--format", "FORMAT", typed.format,
                   "table (the default), json, csv, unihcp or campaign");
  arguments.flag("--json", typed.json, "The same as --format json");
  typed.files = arguments.parse(words);
  return typed;
}

std::optional<int64_t> count_in(const std::string& flag, const Text& text) {
  return text ? std::optional(parse_count(flag, *text, 1)) : std::nullopt;
}

std::optional<double> number_in(const std::string& flag, const Text& text, double least,
                                double most, const char* hint) {
  if (!text) return std::nullopt;
  const double number = parse_number(*text).value_or(NAN);
  if (number >= least && number <= most) return number;
  throw UsageError(fmt::format("{} cannot be '{}'", flag, *text), hint);
}

batchplan::Request request_in(const Typed& typed) {
  if (!typed.batch) throw UsageError("--batch is missing", kExample);
  batchplan::Request request;
  request.batch = parse_count("--batch", *typed.batch, 1);
  request.gpus_per_node =
      count_in("--gpus-per-node", typed.gpus_per_node).value_or(request.gpus_per_node);
  request.max_gpus = count_in("--max-gpus", typed.max_gpus);
  request.nodes = count_in("--nodes", typed.nodes);
  request.max_batch = count_in("--max-batch", typed.max_batch);
  request.spread = number_in("--spread", typed.spread, 1, 1e18,
                             "it is the most epochs over the fewest, so 5% apart is 1.05");
  if (request.max_batch && *request.max_batch < request.batch) {
    throw UsageError(
        fmt::format("--max-batch {} is below --batch {}", *request.max_batch, request.batch),
        "--batch is the least that will do; for exactly one size, give it to both");
  }
  if (const int64_t gpus = request.nodes.value_or(1) * request.gpus_per_node;
      gpus > batchplan::kMostGpus) {
    throw UsageError(fmt::format("a plan has at most {}, not {}",
                                 count_of(batchplan::kMostGpus, "GPU"), with_commas(gpus)),
                     "lower --nodes or --gpus-per-node");
  }
  return request;
}

}  // namespace

PlanOptions parse_plan_options(const Words& words) {
  const Typed typed = read_words(words);
  if (typed.files.empty()) throw UsageError("the table of datasets is missing", kExample);
  if (typed.files.size() > 1) {
    throw UsageError(fmt::format("unexpected argument '{}'", typed.files[1]), kExample);
  }
  PlanOptions options;
  options.file = typed.files.front();
  options.request = request_in(typed);

  if (typed.iters && typed.epochs) {
    throw UsageError("--iters cannot go with --epochs", "each follows from the other");
  }
  if (!typed.iters && !typed.epochs) throw UsageError("--iters or --epochs is missing", kExample);
  options.iters = count_in("--iters", typed.iters);
  options.epochs = number_in("--epochs", typed.epochs, 1e-6, 1e6,
                             "it takes a number above 0, and at most a million");

  options.method = parse_choice("--method", typed.method.value_or("exact"), {"exact", "unihcp"});
  if (typed.up_threshold && options.method != "unihcp") {
    throw UsageError("--up-threshold is only for --method unihcp",
                     "the exact method does not round");
  }
  options.up_threshold =
      number_in("--up-threshold", typed.up_threshold, 0, 1, "it takes a number from 0 to 1")
          .value_or(batchplan::kUsualUpThreshold);

  options.format =
      parse_format(typed.format, typed.json, {"table", "json", "csv", "unihcp", "campaign"});
  return options;
}

}  // namespace muster::cli
