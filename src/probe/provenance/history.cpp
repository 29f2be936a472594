#include "probe/provenance/history.h"

#include <algorithm>

#include <fmt/core.h>

#include "base/strings.h"
#include "os/file.h"
#include "os/path.h"
#include "probe/provenance/secrets.h"
#include "text/shell.h"

namespace muster {
namespace {

// The place of the last Facts before `time`, or else of the first, since hosts' clocks may differ.
size_t place_at(const std::vector<Facts>& all, Timestamp time) {
  size_t place = all.size() - 1;
  while (place > 0 && all[place].at > time) --place;
  return place;
}

// Each line of kModulesFile is an attempt's number and its $LOADEDMODULES.
std::optional<std::string> own_modules(const Attempt& attempt) {
  const std::string lines = os::read_file(os::join_path(attempt.dir, kModulesFile)).value_or("");
  const std::string start = fmt::format("{} ", attempt.number);
  for (const std::string_view line : split(lines, '\n')) {
    if (line.starts_with(start))
      return replace_all(std::string(line.substr(start.size())), ":", " ");
  }
  return std::nullopt;
}

}  // namespace

void Attempt::take(const Command& what) {
  std::vector<std::string> words;
  words.reserve(what.argv.size());
  for (const std::string& word : what.argv) words.push_back(shell_quote(word));
  command = command_without_secrets(join(words, " "));
  if (words.size() > 2 && words[words.size() - 2] == "-c" &&
      trim(what.argv.back()).find('\n') != kNowhere)
    script = command_without_secrets(what.argv.back());
  loads_modules = command.find(kModulesFile) != std::string::npos;
  cwd = what.cwd;
  for (const auto& [name, value] : what.env) {
    if (name.starts_with("MUSTER_")) continue;
    env.emplace_back(name, is_secret_name(name) ? std::string(kHidden) : without_secrets(value));
  }
}

bool Attempt::has_failed() const {
  if (!outcome) return false;
  using enum Ending;
  const Ending ending = outcome->ending;
  if (ending == kExited) return outcome->exit_code != 0;
  return ending != kStopped && ending != kSaved && ending != kPaused && ending != kCancelled;
}

RunHistory::RunHistory(std::string run_dir, Reader reader)
    : run_dir_(std::move(run_dir)),
      reader_(std::move(reader)),
      launches_(read_facts(launches_file(run_dir_))) {}

const std::vector<Facts>& RunHistory::machine(const std::string& host) const {
  const auto [known, is_new] = machines_.try_emplace(host);
  if (is_new) known->second = read_facts(machine_file(run_dir_, host));
  return known->second;
}

std::optional<size_t> RunHistory::launch_of(const Attempt& attempt) const {
  if (launches_.empty()) return std::nullopt;
  return place_at(launches_, attempt.start.at);
}

std::string RunHistory::models_of(const Attempt& attempt) const {
  const std::vector<Facts>& states = machine(attempt.start.host);
  std::vector<std::string> models;
  for (const std::string& card : attempt.start.allocation.cards) {
    // Jobs on one host may each have seen only their own cards.
    std::string model;
    for (const Facts& state : states) {
      if (model.empty()) model = state.find("gpu." + card);
    }
    models.push_back(model.empty() ? card : model);
  }
  if (models.empty() && attempt.start.allocation.request.gpu.is_wanted() && !states.empty()) {
    models = cards_in(states[place_at(states, attempt.start.at)]);  // A cluster chose among them.
    std::ranges::sort(models);
    models.erase(std::unique(models.begin(), models.end()), models.end());
  }
  return counted(models);
}

Facts RunHistory::facts_of(const Attempt& attempt) const {
  Facts facts{attempt.start.at};
  facts.add("host", attempt.start.host);
  if (const std::vector<Facts>& states = machine(attempt.start.host); !states.empty()) {
    for (const auto& [name, value] : states[place_at(states, attempt.start.at)].values) {
      if (!name.starts_with("gpu.")) facts.add(name, value);
    }
  }
  facts.add("gpu", models_of(attempt));
  if (const auto launch = launch_of(attempt)) {
    for (const auto& [name, value] : launches_[*launch].values) facts.add(name, value);
  }
  const auto replace = [&](const std::string& name, const std::string& value) {
    std::erase_if(facts.values, [&](const auto& fact) { return fact.first == name; });
    facts.add(name, value);
  };
  for (const auto& [name, value] : attempt.env) replace("env." + name, value);
  if (const auto modules = attempt.loads_modules ? own_modules(attempt) : std::nullopt) {
    replace("modules", *modules);
  }
  return facts;
}

std::string RunHistory::content_of(const std::string& file, size_t limit) const {
  const std::string path = os::join_path(provenance_folder(run_dir_), os::name_of(file));
  return os::read_file(path, limit).value_or("");
}

std::string counted(const std::vector<std::string>& names) {
  std::map<std::string, int> counts;
  for (const std::string& name : names) ++counts[name];
  std::vector<std::string> parts;
  parts.reserve(counts.size());
  for (const auto& [name, count] : counts) {
    parts.push_back(count > 1 ? fmt::format("{} × {}", count, name) : name);
  }
  return join(parts, ", ");
}

std::vector<std::string> cards_in(const Facts& machine) {
  std::vector<std::string> models;
  for (const auto& [name, value] : machine.values) {
    if (name.starts_with("gpu.")) models.push_back(value);
  }
  return models;
}

}  // namespace muster
