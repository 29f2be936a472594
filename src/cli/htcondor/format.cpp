#include "cli/htcondor/format.h"

#include <unistd.h>

#include "cli/htcondor/gpus.h"
#include "cli/htcondor/job.h"
#include "formats/htcondor/job/delivery.h"
#include "formats/htcondor/quoting.h"
#include "formats/htcondor/source.h"
#include "os/file.h"
#include "os/limits.h"
#include "os/path.h"
#include "places/cluster/protocol/cluster.h"
#include "places/htcondor/settings.h"
#include "places/slurm/settings.h"
#include "places/table/table.h"
#include "text/encoding.h"
#include "text/regex.h"
#include "view/text/output.h"
#include "view/text/style.h"

namespace muster::cli {
namespace {

constexpr const char* kConfigKey = "submit_files";

std::vector<MetricSpec> metrics_in(const std::vector<std::string>& assignments) {
  std::vector<MetricSpec> metrics;
  for (const std::string& assignment : assignments) {
    const size_t equals = assignment.find('=');
    const std::string name = assignment.substr(0, equals);
    if (equals == std::string::npos || name.empty() || equals + 1 == assignment.size()) {
      throw UsageError(fmt::format("--metric: '{}' is not of the form NAME=REGEX", assignment),
                       R"(for example: --metric 'loss=loss: (\S+)')");
    }
    std::erase_if(metrics, [&](const MetricSpec& earlier) { return earlier.name == name; });
    metrics.push_back({.name = name, .pattern = assignment.substr(equals + 1)});
    try {
      const Regex checked(metrics.back().pattern);
    } catch (const TextError& error) {
      throw UsageError(fmt::format("--metric {}: {}", name, error.what()), error.hint());
    }
  }
  return metrics;
}

bool pool_shares_no_files(const LaunchOptions& launch) {
  const auto site = launch.places.sites.find(htcondor::kName);
  const auto choice = site != launch.places.sites.end()
                          ? setting_in(site->second.settings, "should_transfer_files")
                          : std::nullopt;
  return choice && htcondor::parse_boolean(*choice) != false;
}

void deliver_or_warn(const htcondor::JobOrder& order, const std::string& task_folder) {
  try {
    htcondor::deliver(order, task_folder);
  } catch (const Error& error) {
    print_message(Style::of(STDERR_FILENO)
                      .warning(fmt::format("what job {}.{} made cannot be delivered: {}",
                                           order.id.cluster, order.id.process, error.what()),
                               fmt::format("it is in {}, and the next 'muster run' tries again",
                                           os::short_path(task_folder))));
  }
}

htcondor::Destination destination_of(const Place& place) {
  if (place.name == htcondor::kName) return htcondor::Destination::kPool;
  return place.name == slurm::kName ? htcondor::Destination::kSlurm : htcondor::Destination::kHere;
}

std::vector<SourceLaunch> read_submit_file(const Reading& reading, Diagnostics& diagnostics) {
  const LaunchOptions& launch = reading.launch;
  if (!launch.overrides.empty()) {
    throw UsageError("-p does not go with a submit file",
                     "NAME=VALUE gives a macro that the file leaves open; --append NAME=VALUE "
                     "overrules the file");
  }
  auto bytes = os::read_file(reading.file);
  if (!bytes) os::throw_errno("read", reading.file);
  auto source = htcondor::make_source(
      decode_source(reading.file, *bytes),
      {.additions = {reading.values_of("--define"), reading.values_of("--append")},
       .site = htcondor::read_site(reading.defaults.settings_of(kConfigKey),
                                   reading.values_of("--attr"), diagnostics),
       .waived = reading.values_of("--waive"),
       .metrics = metrics_in(reading.values_of("--metric")),
       .place = destination_of(chosen_place(launch.places)),
       .is_dry_run = reading.is_dry_run,
       .uses_containers = launch.uses_containers,
       .pool_shares_no_files = pool_shares_no_files(launch),
       .grace = launch.grace,
       .cpus = launch.capacity.cpus.value_or(os::usable_cpus()),
       .memory = launch.capacity.memory.value_or(os::usable_memory()),
       .find_gpus = [devices = launch.places.gpus.devices] { return gpus_for_matching(devices); },
       .deliver = deliver_or_warn});
  std::vector<SourceLaunch> launches;
  launches.push_back({std::move(source), launch});
  return launches;
}

}  // namespace

Format htcondor_format() {
  return {.name = "htcondor",
          .title = "an HTCondor submit file",
          .recognises = [](const std::string&,
                           std::string_view text) { return htcondor::is_submit_file(text); },
          .read = read_submit_file,
          .flags = {{"--define", "NAME=VALUE",
                     "A macro, before the first line; the flag may be left out"},
                    {"--append", "LINE", "A line to read before each 'queue'"},
                    {"--attr", "NAME=VALUE", "An attribute of the machine, such as HasWeka=true"},
                    {"--waive", "ATTRIBUTE", "Drop the requirements that mention it, or 'all'"}},
          .config_key = kConfigKey,
          .commands = {{htcondor::kStarterCommand, htcondor_job_command}},
          .clean = {.undelivered_mark = std::string(os::name_of(htcondor::remote_events(".")))}};
}

}  // namespace muster::cli
