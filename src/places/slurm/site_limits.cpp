#include "places/slurm/site_limits.h"

#include <algorithm>
#include <memory>

#include <fmt/core.h>

#include "base/strings.h"
#include "os/process.h"
#include "places/slurm/cards.h"
#include "places/slurm/client.h"
#include "places/slurm/receipt.h"
#include "places/slurm/site.h"

namespace muster::slurm {
namespace {

int most_jobs_in(std::string_view config) {
  // One run must not fill the queue that all users share.
  const int64_t share = parse_integer(value_in(config, "MaxJobCount")).value_or(INT32_MAX) / 2;
  const int64_t most =
      std::min({parse_integer(value_in(config, "MaxArraySize")).value_or(SiteLimits().most_jobs),
                parse_integer(value_in(config, "max_array_tasks")).value_or(INT32_MAX), share});
  return static_cast<int>(std::clamp<int64_t>(most, 1, 10'000));
}

// With what sbatch takes from this shell, where the settings are silent.
Variables in_effect(Variables settings) {
  for (const auto& [key, name] : {std::pair("partition", "SBATCH_PARTITION"),
                                  {"qos", "SBATCH_QOS"},
                                  {"account", "SBATCH_ACCOUNT"},
                                  {"constraint", "SBATCH_CONSTRAINT"}}) {
    if (const auto value = os::variable(name)) offer(settings, key, *value);
  }
  return settings;
}

}  // namespace

std::optional<SiteLimits> ask_for_limits(const CardSizes& sizes, const std::stop_token& stop) {
  const auto ask = [&](std::vector<std::string> argv) {
    return slurm::call({.argv = std::move(argv), .limit = kQueryPatience, .stop = stop});
  };
  const os::Answer config = ask({"scontrol", "show", "config"});
  const Receipt::Verdict verdict = receipt_for(config).verdict;
  const bool is_out = verdict == Receipt::Verdict::kLater || verdict == Receipt::Verdict::kMaybe ||
                      config.err.find("Unable to contact") != kNowhere;
  if (!config.is_ok() && is_out) return std::nullopt;

  const auto site = std::make_shared<Site>();
  site->take_partitions(ask({"scontrol", "--oneliner", "--all", "show", "partition"}).out);
  site->take_nodes(
      ask({"sinfo", "--noheader", "--all", "--exact", fmt::format("--format={}", kNodeFields)})
          .out);
  if (value_in(config.out, "AccountingStorageType").ends_with("slurmdbd")) {
    site->take_qos(ask({"sacctmgr", "--noheader", "--parsable2", "show", "qos",
                        fmt::format("format=Name,{},MaxTRESPU,MaxTRESPA", kLimitFields)})
                       .out);
    site->take_associations(ask({"sacctmgr", "--noheader", "--parsable2", "show", "associations",
                                 "user=" + os::user_name(),
                                 fmt::format("cluster={}", value_in(config.out, "ClusterName")),
                                 fmt::format("format=Account,DefaultQOS,QOS,{}", kLimitFields)})
                                .out);
  }
  // What has been asked says nothing of another cluster's nodes.
  const auto nodes_for = [site](const Variables& settings) {
    return setting_in(settings, "clusters") ? std::vector<NodeGroup>()
                                            : site->nodes_for(in_effect(settings));
  };
  return SiteLimits{
      .most_jobs = most_jobs_in(config.out),
      .of_job = [site](const Variables& settings) { return site->limits_for(in_effect(settings)); },
      .cards_of_node =
          [=](const Variables& settings) { return cards_of_node(nodes_for(settings), settings); },
      .choose_cards =
          [=](const GpuRequest& request, Variables& settings) {
            if (request.memory > Bytes{})
              choose_cards(request, nodes_for(settings), sizes, settings);
          },
      .gives_whole_nodes =
          [site](const Variables& settings) {
            return site->gives_whole_nodes(in_effect(settings));
          }};
}

}  // namespace muster::slurm
