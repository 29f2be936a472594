// A batch system as `clusters:` in the config file describes it. docs/other-clusters.md has the
// meaning of each key.
#pragma once

#include <array>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "base/units.h"
#include "places/described/command_words.h"
#include "text/regex.h"

namespace muster::described {

using Pattern = std::optional<Regex>;

inline constexpr int kLargestArray = 100'000;

// What a submission may have to ask for, in the order in which it does.
inline constexpr auto kAsks =
    std::to_array<std::string_view>({"single", "array", "at_once", "after", "cpus", "memory",
                                     "gpus", "time", "exclusive", "avoid"});

// What a job's state may mean. The first that fits counts.
inline constexpr auto kMeanings = std::to_array<std::string_view>(
    {"error", "timed_out", "out_of_memory", "cancelled", "over", "running", "held", "waiting"});

struct Listing {
  CommandWords command;
  Pattern job;    // Has the groups `id` and `state`, and may have `name` and `index`.
  Pattern whole;  // An answer without this is no list.
  Pattern empty;  // An answer with this is a list, whatever its exit code.
};

struct Description {
  std::string name;
  std::string title;

  struct {
    CommandWords command;
    bool takes_stdin = false;
    Pattern id;
    Pattern later, too_many, maybe, refused;
    std::vector<std::string> reserved;   // Options, with their dash.
    std::vector<std::string> two_words;  // Likewise.
  } submit;
  std::map<std::string, CommandWords, std::less<>> ask;  // By one of kAsks.

  Listing list;
  Listing history;
  Duration history_lag{};
  std::map<std::string, Regex, std::less<>> states;  // By one of kMeanings.
  struct {
    CommandWords command;
    Pattern reason;
  } why;
  struct {
    CommandWords command;
    Pattern gone;
  } cancel;

  struct {
    int size = 1000;
    std::string suffix;  // Follows the number in the id of a whole array.
    CommandWords element;
  } array;

  struct {
    std::string id, index, cpus, cards;  // The names of variables.
    std::optional<int> requeue;          // An exit code.
  } inside;

  bool whole_nodes = false;
  std::optional<Duration> longest_time;

  bool has_arrays() const { return ask.contains("array"); }
};

}  // namespace muster::described
