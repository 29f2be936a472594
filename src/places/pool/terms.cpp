#include "places/pool/terms.h"

#include <algorithm>
#include <array>

#include <fmt/core.h>

#include "base/digest.h"
#include "base/errors.h"
#include "base/strings.h"
#include "os/own_program.h"
#include "os/process.h"
#include "places/cluster/bundling.h"
#include "places/cluster/site_values.h"

namespace muster {
namespace {

constexpr std::array kOfALogin = {
    "_=",     "PWD=",    "OLDPWD=",     "SHLVL=",   "SSH_",      "TERM",       "TMUX",
    "STY=",   "WINDOW",  "DISPLAY=",    "XDG_SESS", "DBUS_",     "VSCODE_",    "COLUMNS=",
    "LINES=", "GPG_TTY", "KRB5CCNAME=", "MAIL=",    "LS_COLORS", "XAUTHORITY="};

}  // namespace

bool is_of_a_login(std::string_view entry) {
  return std::ranges::any_of(kOfALogin,
                             [&](const char* start) { return entry.starts_with(start); });
}

uint64_t WorkerTerms::digest_of_launch() const {
  std::vector<std::string> variables = os::environment();
  std::ranges::sort(variables);
  Digester digester;
  for (const std::string& entry : variables) {
    if (!is_of_a_login(entry)) digester.add(entry);
  }
  for (const auto& [key, value] : link_.site.settings) digester.add(key).add(value);
  const GpuOptions& gpus = link_.context.options.gpus;
  digester.add(gpus.devices.value_or("")).add(gpus.ignores_strangers ? 1 : 0);
  const os::FileStatus program = os::status_of(os::OwnProgram().path()).value_or(os::FileStatus());
  return digester.add(program.size).add(program.modified_ns).value();
}

uint64_t WorkerTerms::of(const JobTask& task) {
  if (!of_launch_) of_launch_ = digest_of_launch();
  const Cluster& cluster = *link_.cluster;
  const Order& order = task.order();
  const Request& request = order.start.allocation.request;
  Digester digester;
  digester.add(*of_launch_);
  for (const auto& [key, value] : order.command.settings_for(cluster.name())) {
    if (!cluster.may_vary(order.command, key)) digester.add(key).add(value);
  }
  // A site's rule such as "partition: {{'gpu' if muster.gpus else 'cpu'}}" picks the nodes.
  const SiteValues values = fill_site_values(link_.site.settings, request, "", task.step);
  for (const auto& [key, value] : values.filled) {
    if (!parse_number(value.substr(value.rfind(':') + 1))) digester.add(key).add(value);
  }
  const bool has_own_nodes = link_.context.options.place->needs_workers;
  const uint64_t terms = digester.add(request.exclusive && !has_own_nodes ? 1 : 0).value();

  if (checked_.contains(terms) && order.command.container.image.empty()) return terms;
  if (setting_in(order.command.settings_for(cluster.name()), "nodes").value_or("1") != "1") {
    throw UsageError(
        fmt::format("step '{}' asks for several nodes, and a worker has one", task.step),
        "run it with --workers 0");
  }
  if (cluster.sends_files(
          task, settings_of_job(task, link_.context.campaign.name, cluster, link_.site))) {
    throw UsageError(
        fmt::format("step '{}' has {} send its files, and workers must see the run folder",
                    task.step, cluster.title()),
        "run it with --workers 0");
  }
  checked_.insert(terms);
  return terms;
}

}  // namespace muster
