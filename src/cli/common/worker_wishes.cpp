#include "cli/common/worker_wishes.h"

#include <fmt/core.h>

#include "base/strings.h"
#include "cli/common/arguments.h"

namespace muster::cli {
namespace {

constexpr int kMostWorkers = 10'000;

Duration parse_positive_time(std::string_view key, const std::string& value) {
  const Duration time = parse_duration(value);
  if (time <= Duration())
    throw UsageError(fmt::format("'{}' must be more than zero", key), "try 2h");
  return time;
}

}  // namespace

void set_worker_wish(WorkerWishes& wishes, std::string_view key, const std::string& value) {
  if (key == kWorkerCountKey) {
    wishes.count = parse_count("the number of workers", value, 0);
    if (wishes.count > kMostWorkers) {
      throw UsageError(fmt::format("there can be {} workers at most", with_commas(kMostWorkers)),
                       "make each larger, as with --per-worker cpus=64");
    }
  } else if (key == "cpus") {
    wishes.cpus = parse_count("'cpus'", value, 1);
  } else if (key == "gpus") {
    wishes.gpus = parse_count("'gpus'", value, 0);
  } else if (key == "memory") {
    wishes.memory = parse_bytes(value);
  } else if (key == "time" || key == "idle") {
    (key == "time" ? wishes.time : wishes.idle) = parse_positive_time(key, value);
  } else {
    throw UsageError(fmt::format("a worker has no '{}'", key),
                     suggest(key, Words{"cpus", "gpus", "memory", "time", "idle"}));
  }
}

std::vector<std::string> worker_size_words(std::string_view list) {
  Words words;
  for (const std::string_view item : split(list, ',')) {
    if (item.find('=') == kNowhere || item.starts_with(kWorkerCountKey)) {
      throw UsageError(fmt::format("'{}' is no size of a worker", item),
                       "write, for example: cpus=32,gpus=4,memory=200G,time=12h");
    }
    words.emplace_back(trim(item));
  }
  WorkerWishes unused;
  set_worker_wishes(unused, words);
  return words;
}

void set_worker_wishes(WorkerWishes& wishes, const std::vector<std::string>& words) {
  for (const std::string& word : words) {
    const size_t equals = word.find('=');
    set_worker_wish(wishes, to_lower(word.substr(0, equals)), word.substr(equals + 1));
  }
}

}  // namespace muster::cli
