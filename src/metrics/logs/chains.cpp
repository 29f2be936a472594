#include "metrics/logs/chains.h"

#include <algorithm>
#include <list>
#include <set>

#include <fmt/core.h>

#include "base/strings.h"
#include "text/regex.h"

namespace muster::logs {
namespace {

// The files of one training, in one attempt and one format.
struct Training {
  std::vector<const LogPart*> parts;
  std::vector<std::string> folders;  // Those of its path that the program has named itself.
  int number = 0;  // Among those of its attempt and format with the same `folders`.

  const LogPart& first() const { return *parts.front(); }
};

// One training's values of one name.
struct Stretch {
  const Training* training = nullptr;
  std::vector<Link> links;
};

// Leaves out the folders that a logger names by a count, a date or an id.
std::vector<std::string> chosen_folders(const std::string& run) {
  static const Regex generated(
      R"(^$|^version_\d+$|^run-\w{8}$|^[0-9a-f]{32}$|\d{6}|\d\d-\d\d-\d\d)");
  std::vector<std::string> folders;
  for (const std::string_view folder : split(run, '/')) {
    if (!generated.search(folder)) folders.emplace_back(folder);
  }
  return folders;
}

bool is_start_of(const Tally& few, const Tally& many) {
  if (few.count() > many.count()) return false;
  if (many.stride() > 1)
    return few.count() == many.count() && few.reduce(Reduce::kSum) == many.reduce(Reduce::kSum);
  return std::equal(few.kept().begin(), few.kept().end(), many.kept().begin(),
                    [](double a, double b) { return a == b || (std::isnan(a) && std::isnan(b)); });
}

// As when each rank writes the values that all have agreed on.
bool adds_nothing_to(const LogPart& part, const LogPart& other) {
  return part.run == other.run && part.attempt == other.attempt &&
         part.log->was_written_beside(*other.log) &&
         std::ranges::all_of(part.log->entries(), [&](const auto& entry) {
           const auto same = other.log->entries().find(entry.first);
           return same != other.log->entries().end() &&
                  is_start_of(entry.second.series.values, same->second.series.values);
         });
}

std::list<Training> trainings_in(std::span<const LogPart> parts) {
  std::map<std::tuple<Format, int, std::string>, std::vector<Training*>> by_run;
  std::map<std::tuple<Format, int, std::vector<std::string>>, int> counts;
  std::list<Training> all;
  for (const LogPart& part : parts) {
    if (part.log->entries().empty()) continue;
    std::vector<Training*>& near = by_run[{part.format, part.attempt, part.run}];
    const auto is_twin = [&](const Training* other) {
      return adds_nothing_to(part, *other->parts.back()) ||
             adds_nothing_to(*other->parts.back(), part);
    };
    const auto is_over = [&](const Training* other) {
      return !other->parts.back()->log->was_written_beside(*part.log);
    };
    if (const auto twin = std::ranges::find_if(near, is_twin); twin != near.end()) {
      if (!adds_nothing_to(part, *(*twin)->parts.back())) (*twin)->parts.back() = &part;
    } else if (const auto before = std::ranges::find_if(near, is_over); before != near.end()) {
      (*before)->parts.push_back(&part);
    } else {
      Training& training = all.emplace_back(Training{{&part}, chosen_folders(part.run)});
      training.number = ++counts[{part.format, part.attempt, training.folders}];
      near.push_back(&training);
    }
  }
  return all;
}

// For each stretch, the part of its path that the others do not share.
std::vector<std::string> labels_of(const std::vector<Stretch>& stretches) {
  std::vector<std::vector<std::string>> paths;
  paths.reserve(stretches.size());
  for (const Stretch& stretch : stretches) paths.push_back(stretch.training->folders);
  for (int end = 0; end < 2; ++end) {
    const auto ends_alike = [&](const auto& path) {
      return !path.empty() && path.back() == paths.front().back();
    };
    while (!paths.front().empty() && std::ranges::all_of(paths, ends_alike)) {
      for (auto& path : paths) path.pop_back();
    }
    for (auto& path : paths) std::ranges::reverse(path);
  }
  std::vector<std::string> labels;
  labels.reserve(paths.size());
  for (const auto& path : paths) labels.push_back(join(path, "/"));
  return labels;
}

// Where labels tell the trainings of an attempt apart, they also tell which one of the next attempt
// goes on. Otherwise nothing does, so only the last attempt's count, by their numbers.
void add_chains(const std::string& name, const std::vector<Stretch>& stretches,
                std::vector<Chain>& all) {
  std::vector<std::string> labels = labels_of(stretches);
  std::set<int> attempts;
  std::set<std::pair<int, std::string>> distinct;
  for (size_t i = 0; i < stretches.size(); ++i) {
    attempts.insert(stretches[i].training->first().attempt);
    distinct.emplace(stretches[i].training->first().attempt, labels[i]);
  }
  std::map<std::string, std::vector<Link>> chains;
  for (size_t i = 0; i < stretches.size(); ++i) {
    const Training& training = *stretches[i].training;
    std::string label = attempts.size() == stretches.size() ? "" : labels[i];
    if (distinct.size() < stretches.size()) {
      if (training.first().attempt != *attempts.rbegin()) continue;
      label = fmt::format("run{}{}{}", training.number, label.empty() ? "" : "/", label);
    }
    std::ranges::copy(stretches[i].links, std::back_inserter(chains[label]));
  }
  for (auto& [label, links] : chains) all.push_back({name, label, std::move(links)});
}

}  // namespace

std::vector<Chain> chains_of(std::span<const LogPart> parts) {
  const std::list<Training> trainings = trainings_in(parts);
  std::map<std::pair<Format, std::string>, std::vector<Stretch>> by_name;
  for (const Training& training : trainings) {
    for (const LogPart* part : training.parts) {
      for (const auto& [name, entry] : part->log->entries()) {
        std::vector<Stretch>& stretches = by_name[{part->format, name}];
        if (stretches.empty() || stretches.back().training != &training)
          stretches.push_back({&training});
        stretches.back().links.push_back({part, &entry});
      }
    }
  }
  std::vector<Chain> all;
  for (const auto& [key, stretches] : by_name) add_chains(key.second, stretches, all);
  return all;
}

}  // namespace muster::logs
