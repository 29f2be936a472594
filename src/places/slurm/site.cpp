#include "places/slurm/site.h"

#include <algorithm>
#include <span>

#include "base/strings.h"
#include "places/slurm/sbatch.h"

namespace muster::slurm {
namespace {

std::optional<int> parse_cpus(std::string_view text) {
  const int64_t count = parse_integer(text).value_or(0);
  return count > 0 && count < INT32_MAX ? std::optional(static_cast<int>(count)) : std::nullopt;
}

// Mebibytes, unless a letter follows.
std::optional<Bytes> parse_memory(std::string_view text) {
  const size_t power = text.empty() ? kNowhere : std::string_view("KMGTP").find(text.back());
  const double number =
      parse_number(power == kNowhere ? text : text.substr(0, text.size() - 1)).value_or(0);
  const double bytes =
      number * static_cast<double>(int64_t{1} << (power == kNowhere ? 20 : 10 * (power + 1)));
  return bytes >= 1 && bytes < 1e18 ? std::optional(Bytes{static_cast<int64_t>(bytes)})
                                    : std::nullopt;
}

// Each field is a time, or a list such as "cpu=4,mem=8G". The first counts minutes.
JobLimits limits_in(std::span<const std::string_view> fields) {
  JobLimits limits;
  for (const std::string_view item : split(fields.front(), ',')) {
    if (item.starts_with("cpu=")) limits.cpu_time = parse_time(item.substr(4));
  }
  for (const std::string_view field : fields.subspan(1)) {
    for (const std::string_view item : split(field, ',')) {
      if (item.starts_with("cpu=")) limits.tighten({.cpus = parse_cpus(item.substr(4))});
      if (item.starts_with("mem=")) limits.tighten({.memory = parse_memory(item.substr(4))});
      if (item.find('=') == kNowhere) limits.tighten({.time = parse_time(item)});
    }
  }
  return limits;
}

std::vector<std::string> names_in(std::string_view list) {
  std::vector<std::string> names;
  for (const std::string_view name : split(list, ',')) {
    if (!name.empty() && name != "(null)") names.emplace_back(name);
  }
  return names;
}

// A constraint with counts or brackets is not worked out.
bool may_meet(const NodeGroup& nodes, std::string_view constraint) {
  if (constraint.empty() || constraint.find_first_of("[(*") != kNowhere) return true;
  return std::ranges::any_of(split(constraint, '|'), [&](std::string_view choice) {
    return std::ranges::all_of(names_in(replace_all(std::string(choice), "&", ",")),
                               [&](const std::string& feature) {
                                 return std::ranges::count(nodes.features, feature) > 0;
                               });
  });
}

}  // namespace

std::string_view value_in(std::string_view text, std::string_view key) {
  const size_t at = text.find(key);
  if (at == kNowhere) return {};
  text.remove_prefix(std::min(text.find_first_not_of(" =", at + key.size()), text.size()));
  return text.substr(0, text.find_first_of(" ,\n"));
}

void Site::take_partitions(std::string_view lines) {
  for (const std::string_view line : split(lines, '\n')) {
    const std::string name(value_in(line, "PartitionName="));
    if (name.empty()) continue;
    partitions_[name] = {{.time = parse_time(value_in(line, " MaxTime=")),
                          .cpus = parse_cpus(value_in(line, " MaxCPUsPerNode=")),
                          .memory = parse_memory(value_in(line, " MaxMemPerNode="))},
                         std::string(value_in(line, " QoS=")),
                         value_in(line, " OverSubscribe=") == "EXCLUSIVE"};
    if (value_in(line, " Default=") == "YES") default_partition_ = name;
  }
}

void Site::take_nodes(std::string_view rows) {
  for (const std::string_view row : split(rows, '\n')) {
    const auto fields = split(row, '|');
    const auto cpus = fields.size() == 6 ? parse_cpus(fields[1]) : std::nullopt;
    if (!cpus) continue;
    nodes_.push_back({.partition = std::string(fields[0]),
                      .names = std::string(fields[4]),
                      .cpus = *cpus,
                      .memory = parse_memory(fields[2]),
                      .gpus = gpus_in_gres(fields[3]),
                      .features = names_in(fields[5])});
  }
}

void Site::take_qos(std::string_view rows) {
  for (const std::string_view row : split(rows, '\n')) {
    const auto fields = split(row, '|');
    if (fields.size() > 1) qos_[to_lower(fields[0])] = limits_in(std::span(fields).subspan(1));
  }
}

void Site::take_associations(std::string_view rows) {
  for (const std::string_view row : split(rows, '\n')) {
    const auto fields = split(row, '|');
    if (fields.size() <= 3) continue;
    // Without a default, a job gets the only QOS that there is, or else "normal".
    std::vector<std::string> usual = names_in(fields[fields[1].empty() ? 2 : 1]);
    if (usual.size() > 1) usual = {"normal"};
    associations_.push_back({to_lower(fields[0]), usual, limits_in(std::span(fields).subspan(3))});
  }
}

std::vector<std::string> Site::partitions_for(const Variables& settings) const {
  return names_in(setting_in(settings, "partition").value_or(default_partition_));
}

JobLimits Site::limits_of_qos(const std::string& name) const {
  const auto found = qos_.find(to_lower(name));
  return found != qos_.end() ? found->second : JobLimits();
}

JobLimits Site::limits_of_partition(const std::string& name) const {
  const auto found = partitions_.find(name);
  if (found == partitions_.end()) return {};
  JobLimits limits = found->second.limits;
  limits.tighten(limits_of_qos(found->second.qos));
  return limits;
}

JobLimits Site::limits_for(const Variables& settings) const {
  JobLimits limits;
  const std::vector<NodeGroup> nodes = nodes_for(settings);
  for (const std::string& partition : partitions_for(settings)) {
    limits.tighten(limits_of_partition(partition));
    const NodeGroup* largest = nullptr;
    for (const NodeGroup& group : nodes) {
      if (group.partition == partition && (largest == nullptr || group.memory > largest->memory))
        largest = &group;
    }
    if (largest != nullptr) limits.tighten({.cpus = largest->cpus, .memory = largest->memory});
  }
  const auto qos = setting_in(settings, "qos");
  for (const std::string& name : names_in(qos.value_or(""))) limits.tighten(limits_of_qos(name));
  const auto account = setting_in(settings, "account");
  for (const Association& association : associations_) {
    if (account && to_lower(*account) != association.account) continue;
    limits.tighten(association.limits);
    if (qos) continue;
    for (const std::string& name : association.usual_qos) limits.tighten(limits_of_qos(name));
  }
  return limits;
}

bool Site::gives_whole_nodes(const Variables& settings) const {
  if (const auto asked = setting_in(settings, "exclusive")) return to_lower(*asked) == "true";
  const std::vector<std::string> names = partitions_for(settings);
  return !names.empty() && std::ranges::all_of(names, [&](const std::string& name) {
    return partitions_.contains(name) && partitions_.at(name).is_exclusive;
  });
}

std::vector<NodeGroup> Site::nodes_for(const Variables& settings) const {
  const std::vector<std::string> partitions = partitions_for(settings);
  const std::string constraint = setting_in(settings, "constraint").value_or("");
  std::vector<NodeGroup> nodes;
  std::ranges::copy_if(nodes_, std::back_inserter(nodes), [&](const NodeGroup& group) {
    return (partitions.empty() || std::ranges::count(partitions, group.partition) > 0) &&
           may_meet(group, constraint);
  });
  return nodes;
}

}  // namespace muster::slurm
