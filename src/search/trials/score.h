// How a trial has done, by its tasks. The search, `pick` and all views go by this one rule.
#pragma once

#include <cmath>
#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "model/progress.h"
#include "search/trials/rule.h"

namespace muster::search {

// One of a trial's tasks.
struct TrialPart {
  enum class Role : uint8_t {
    kHelper,  // It only has to succeed.
    kScorer,  // It has the metric.
    kWriter,  // Its value is that of its best checkpoint.
    kJudge,   // It has the metric, for one checkpoint.
  };

  uint32_t task = 0;  // The caller's number for it.
  Role role = Role::kHelper;
  Progress progress;
  bool is_stale = false;
  std::optional<double> value;
  Key writer;      // Of a writer, and of its judges.
  Key checkpoint;  // Of a judge.
};

// Fills in `role`, `writer` and `checkpoint`, for a task of one of the rule's steps.
TrialPart part_for(const Rule& rule, std::string_view step, const Params& params);

struct Score {
  enum class Fate : uint8_t {
    kRunning,  // Or yet to start.
    kScored,
    kCutShort,
    kDiverged,
    kFailed,
    kSilent,  // Its tasks have succeeded, and one lacks the metric.
    kCancelled,
  };

  Fate fate = Fate::kRunning;
  double value = NAN;  // The mean over the repeats. Unless it is scored, over those that have one.
  int repeats = 0;     // That have a value.
  bool is_stale = false;
  std::vector<uint32_t> tasks;  // Those that gave the value, the best repeat's first.

  bool competes() const { return fate == Fate::kScored && !is_stale; }
};

// A trial is scored only if each of its repeats is, since the others' mean would flatter it.
Score score_of(std::span<const TrialPart> parts, Goal goal);

}  // namespace muster::search
