#include "formats/htcondor/roster.h"

#include <algorithm>
#include <array>
#include <set>
#include <unordered_map>

#include "base/strings.h"

namespace muster::htcondor {
namespace {

using classad::NameSet;

constexpr size_t kMostVaryingMacros = 16;

std::string param_name(std::string_view macro) {
  std::string name = replace_all(replace_all(std::string(macro), ".", "_"), "/", "_");
  return is_reserved(name) ? name + "_" : name;
}

// More memory, or another log, does not make a job another job.
bool shapes_the_work(const Macro& macro) {
  constexpr auto kWork = std::to_array<std::string_view>(
      {"executable", "arguments", "environment", "initialdir", "input"});
  if (macro.keyword != nullptr) return std::ranges::count(kWork, macro.keyword->name) > 0;
  return !macro.is_setting() && !macro.column && !macro.is_withdrawn;
}

std::string_view text_in(const SubmitFile& file, const Batch& batch, std::string_view name) {
  const Macro* macro = file.macros.find(name, batch.moment);
  return macro != nullptr ? std::string_view(macro->text) : "";
}

struct Macros {
  NameSet given;
  NameSet varying;
};

Macros telling_macros(const SubmitFile& file) {
  Macros macros;
  const Batch& first = file.batches.front();
  for (const Macro& macro : file.macros.definitions()) {
    if (!shapes_the_work(macro)) continue;
    if (macro.is_from_command_line && macro.keyword == nullptr) macros.given.insert(macro.name);
    if (macro.moment < first.moment || macro.moment >= file.batches.back().moment) continue;
    if (macros.varying.size() < kMostVaryingMacros &&
        macro.text != text_in(file, first, macro.name))
      macros.varying.insert(macro.name);
  }
  std::erase_if(macros.given,
                [&](const std::string& name) { return macros.varying.contains(name); });
  return macros;
}

Params params_of(const SubmitFile& file, const Batch& batch, const Queue::Item& item,
                 const Macros& macros) {
  Params params;
  const Queue& queue = batch.queue;
  const std::vector<std::string_view> columns = queue.columns_of(item);
  for (size_t i = 0; i < columns.size(); ++i)
    params.add({param_name(queue.variables[i]), columns[i]});
  for (const auto& [names, role] :
       {std::pair(&macros.given, Param::Role::kFixed), {&macros.varying, Param::Role::kVaried}}) {
    for (const std::string& name : *names) {
      const Macro* macro = file.macros.find(name, batch.moment);
      if (macro == nullptr || !macro->column)
        params.add({.name = param_name(name), .text = text_in(file, batch, name), .role = role});
    }
  }
  return params;
}

}  // namespace

Roster roster_of(const SubmitFile& file) {
  Roster roster;
  if (file.batches.empty()) return roster;
  const Macros macros = telling_macros(file);
  std::unordered_map<Key, uint32_t> seen;
  std::vector<uint32_t> repeats;
  std::set<std::string> names;
  for (uint32_t place = 0; place < file.batches.size(); ++place) {
    const Batch& batch = file.batches[place];
    uint32_t number = 0;
    for (const Queue::Item& item : batch.queue.items) {
      const Params params = params_of(file, batch, item, macros);
      const Key key = identity_of("", params);
      uint32_t& count = seen[key];
      for (int64_t step = 0; step < batch.queue.count; ++step) {
        roster.entries.push_back(
            {place, number, key.low + count, {batch.cluster, batch.first_process + number}});
        ++number;
        roster.params.push_back(params);
        repeats.push_back(count++);
      }
    }
    for (const Param& param : roster.params.back().all()) names.emplace(param.name);
  }

  if (seen.size() < roster.entries.size()) {
    for (size_t i = 0; i < repeats.size(); ++i)
      roster.params[i].add({"repeat", std::to_string(repeats[i])});
    roster.assumed.add({"repeat", "0"});
    names.emplace("repeat");
  }
  for (const std::string& name : macros.varying)
    roster.assumed.add({param_name(name), text_in(file, file.batches.front(), name)});
  roster.names.assign(names.begin(), names.end());
  return roster;
}

std::optional<uint64_t> earlier_identity(const Roster& roster, size_t job,
                                         const std::vector<std::string>& names) {
  Params earlier;
  uint64_t repeat = 0;
  for (const Param& param : roster.params[job].all()) {
    const std::optional<Param> assumed = roster.assumed.find(param.name);
    if (param.name == "repeat") {
      repeat = static_cast<uint64_t>(parse_integer(param.text).value_or(0));
    } else if (!assumed || std::ranges::count(names, param.name) > 0) {
      earlier.add(param);
    } else if (assumed->text != param.text) {
      return std::nullopt;
    }
  }
  return identity_of("", earlier).low + repeat;
}

Position position_of(const SubmitFile& file, const Roster::Entry& entry, JobId number) {
  const Batch& batch = file.batches[entry.batch];
  const Queue::Item& item = batch.queue.items[entry.number / batch.queue.count];
  return {.cluster = number.cluster,
          .process = number.process,
          .item = item.index,
          .step = entry.number % batch.queue.count,
          .columns = batch.queue.columns_of(item),
          .identity = entry.identity};
}

bool is_reserved(std::string_view name) {
  constexpr auto kColumns = std::to_array<std::string_view>(
      {"id", "step", "state", "stale", "seconds", "dir", "attempts", "exit_code", "repeat"});
  return std::ranges::count(kColumns, name) > 0;
}

}  // namespace muster::htcondor
