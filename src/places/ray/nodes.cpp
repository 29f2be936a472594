#include "places/ray/nodes.h"

#include <unistd.h>

#include <algorithm>

#include <fmt/core.h>

#include "base/strings.h"
#include "os/file.h"
#include "os/process_table.h"
#include "text/json.h"

namespace muster::ray {
namespace {

constexpr double kMostOfAResource = 1e6;

// Ray's names need not differ: by default two nodes on one machine both have its address.
std::string name_of_node(std::string_view name, std::string_view id) {
  return fmt::format("{}-{}", name, id.substr(0, 6));
}

std::string text_at(const Json* object, std::string_view key) {
  const Json* value = object != nullptr ? object->find(key) : nullptr;
  return value != nullptr ? value->text : "";
}

double amount_of(const Json& node, std::string_view resource) {
  const Json* all = node.find("resources_total");
  const Json* amount = all != nullptr ? all->find(resource) : nullptr;
  return amount != nullptr && amount->number > 0 ? std::min(amount->number, kMostOfAResource) : 0;
}

// A selector is "a" or "in(a,b)", and "!" before it says the opposite.
bool is_selected(std::string_view label, std::string_view selector) {
  const bool is_negated = selector.starts_with('!');
  selector.remove_prefix(is_negated ? 1 : 0);
  if (selector.starts_with("in(") && selector.ends_with(')'))
    selector = selector.substr(3, selector.size() - 4);
  return (std::ranges::count(split(selector, ','), label) > 0) != is_negated;
}

bool meets(const Json& node, const Wishes& wishes) {
  const auto has_resource = [&](const auto& wish) {
    return amount_of(node, wish.first) >= wish.second;
  };
  const auto has_label = [&](const auto& wish) {
    return is_selected(text_at(node.find("labels"), wish.first), wish.second);
  };
  return std::ranges::all_of(wishes.resources, has_resource) &&
         std::ranges::all_of(wishes.labels, has_label);
}

}  // namespace

std::optional<std::vector<Machine>> machines_in(std::string_view json, const Wishes& wishes) {
  const std::string_view last_line = split(trim(json), '\n').back();  // Notices may come first.
  if (last_line == "No resource in the cluster") return std::vector<Machine>();
  std::optional<Json> nodes = parse_json(last_line);
  if (!nodes || nodes->kind != Json::Kind::kArray) return std::nullopt;
  std::erase_if(nodes->items, [](const Json& node) { return text_at(&node, "state") != "ALIVE"; });
  std::map<std::string, int> nodes_at;
  for (const Json& node : nodes->items) ++nodes_at[text_at(&node, "node_ip")];

  std::vector<Machine> machines;
  for (const Json& node : nodes->items) {
    if (amount_of(node, "CPU") < 1 || !meets(node, wishes)) continue;
    const std::string id = text_at(&node, "node_id");
    const std::string address = text_at(&node, "node_ip");
    // Only recent releases of Ray can send a job to a node by its id.
    machines.push_back(
        {.name = name_of_node(text_at(&node, "node_name"), id),
         .cpus = static_cast<int>(amount_of(node, "CPU")),
         .cards = static_cast<int>(amount_of(node, "GPU")),
         .settings = {{kPinKey, nodes_at[address] == 1 ? address : id}},
         .suits = [node](const Variables& settings) { return meets(node, wishes_in(settings)); }});
  }
  std::ranges::sort(machines, natural_less, &Machine::name);
  return machines;
}

std::optional<std::string> node_of_raylet(std::string_view command_line) {
  std::string_view id;
  std::string_view name;
  const std::vector<std::string_view> words = split(command_line, '\0');
  for (const std::string_view word : words) {
    if (word.starts_with("--node_id=")) id = word.substr(word.find('=') + 1);
    if (word.starts_with("--node-name=")) name = word.substr(word.find('=') + 1);
  }
  if (!words.front().ends_with("raylet") || id.empty()) return std::nullopt;
  return name_of_node(name, id);
}

// No variable tells a job of its node, but the job descends from that node's raylet.
std::string own_node() {
  for (auto process = os::find_process(::getppid()); process;
       process = os::find_process(process->parent)) {
    const auto words = os::read_file(fmt::format("/proc/{}/cmdline", process->pid));
    if (auto node = node_of_raylet(words.value_or(""))) return std::move(*node);
  }
  return os::Host::here().name;
}

}  // namespace muster::ray
