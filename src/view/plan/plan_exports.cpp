#include "view/plan/plan_exports.h"

#include <fmt/core.h>

#include "base/strings.h"
#include "base/unicode.h"
#include "text/csv.h"
#include "text/json.h"

namespace muster {
namespace {

using batchplan::Allotment;
using batchplan::Dataset;
using batchplan::Plan;

void write_datasets(const PlanView& view, JsonWriter& json) {
  json.begin_array();
  for (size_t i = 0; i < view.plan.allotments.size(); ++i) {
    const Allotment& allotment = view.plan.allotments[i];
    json.begin_object().key("dataset").string(view.request.datasets[i].name);
    json.key("gpus").integer(allotment.gpus).key("per_gpu").integer(allotment.per_gpu);
    json.key("batch").integer(allotment.batch()).key("loss_weight").number(allotment.loss_weight);
    json.key("epochs").number(view.epochs(i)).key("capped").boolean(allotment.capped);
    json.key("first_rank").integer(view.first_rank(i)).end_object();
  }
  json.end_array();
}

void write_totals(const PlanView& view, const Plan& plan, JsonWriter& json) {
  json.key("total_batch").integer(plan.total_batch()).key("total_gpus").integer(plan.total_gpus());
  if (const auto spread = spread_of(view.request, plan)) {
    json.key("spread").number(spread->value());
    json.key("spread_fraction").raw(fmt::format("[{},{}]", spread->numerator, spread->denominator));
  } else {
    json.key("spread").null().key("spread_fraction").null();
  }
  if (plan.spread_bound) json.key("spread_bound").number(*plan.spread_bound);
}

// PyYAML reads 1e-05 as text, and 1.0e-05 as a number.
std::string yaml_number(double number) {
  const std::string text = json_number(number);
  return text.find('.') == std::string::npos ? replace_all(text, "e", ".0e") : text;
}

// Always quotes the text, since a dataset may be called `no` or `300`.
std::string yaml_string(std::string_view text) {
  std::string quoted = "\"";
  while (!text.empty()) {
    const char32_t character = take_character(text).value_or(U'\uFFFD');
    if (character == '"' || character == '\\') quoted += '\\';
    const bool is_control = character < ' ' || (character >= 0x7F && character < 0xA0) ||
                            character == 0x2028 || character == 0x2029 || character >> 1 == 0x7FFF;
    if (is_control) {
      quoted += fmt::format("\\u{:04x}", static_cast<uint32_t>(character));
    } else {
      append_utf8(quoted, character);
    }
  }
  return quoted + '"';
}

}  // namespace

std::string plan_as_json(const PlanView& view) {
  std::string text;
  JsonWriter json(text);
  json.begin_object().key("method").string(view.method);
  write_totals(view, view.plan, json);
  json.key("nodes").integer(view.nodes()).key("gpus_per_node").integer(view.request.gpus_per_node);
  json.key("iters").integer(view.iters).key("mean_epochs").number(view.mean_epochs());
  json.key("iters_per_100_epochs").number(view.iters_per_100_epochs());
  write_datasets(view, json.key("datasets"));

  json.key("neighbours").begin_array();
  for (const auto& [nodes, answer] : view.neighbours) {
    if (!answer.plan) continue;
    write_totals(view, *answer.plan, json.begin_object().key("nodes").integer(nodes));
    json.end_object();
  }
  json.end_array().key("warnings").begin_array();
  for (const PlanWarning& warning : view.warnings()) {
    json.begin_object().key("id").string(warning.id);
    json.key("message").string(warning.message).end_object();
  }
  json.end_array().end_object();
  return text + "\n";
}

std::string plan_as_csv(const PlanView& view) {
  std::string text =
      "dataset,size,max_per_gpu,sample_weight,capped,"
      "gpus,per_gpu,batch,loss_weight,epochs,first_rank\n";
  for (size_t i = 0; i < view.plan.allotments.size(); ++i) {
    const Dataset& dataset = view.request.datasets[i];
    const Allotment& allotment = view.plan.allotments[i];
    text += fmt::format("{},{},{},{},{},{},{},{},{},{},{}\n", csv_field(dataset.name), dataset.size,
                        dataset.max_per_gpu, json_number(dataset.sample_weight), allotment.capped,
                        allotment.gpus, allotment.per_gpu, allotment.batch(),
                        json_number(allotment.loss_weight), json_number(view.epochs(i)),
                        view.first_rank(i));
  }
  return text;
}

std::string plan_as_unihcp_tasks(const PlanView& view) {
  std::string text =
      fmt::format("# For {} and {}.\ntasks:\n", count_of(view.plan.total_gpus(), "GPU"),
                  count_of(view.iters, "iteration"));
  for (size_t i = 0; i < view.plan.allotments.size(); ++i) {
    const Allotment& allotment = view.plan.allotments[i];
    text += fmt::format(
        "  {}:\n"
        "    name: {}\n"
        "    gres_ratio: {}\n"
        "    loss_weight: {}\n"
        "    sampler:\n"
        "      batch_size: {}\n",
        i, yaml_string(view.request.datasets[i].name), allotment.gpus,
        yaml_number(allotment.loss_weight), allotment.per_gpu);
  }
  return text;
}

std::string plan_as_campaign_row(const PlanView& view) {
  std::string datasets;
  JsonWriter json(datasets);
  write_datasets(view, json);
  return fmt::format(
      "name,nodes,gpus_per_node,total_batch,iters,datasets\n"
      "{0}x{1}-batch{2},{0},{1},{2},{3},{4}\n",
      view.nodes(), view.request.gpus_per_node, view.plan.total_batch(), view.iters,
      csv_field(datasets));
}

}  // namespace muster
