// What a runner tells a second `muster run` that has asked to feed it.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "engine/run/runner.h"

namespace muster {

struct FeedAnswer {
  enum class Verdict { kFailure, kMistake, kAccepted };
  using Message = std::pair<std::string, std::string>;  // With its hint.

  Verdict verdict = Verdict::kFailure;
  std::string diagnostics;  // Rendered.
  std::vector<Message> warnings;
  Message error;  // Empty if the request was accepted, or if the diagnostics say it all.

  // The tasks that the runner did not have to run before.
  int64_t added = 0;
  int64_t resumed = 0;  // Failed, skipped, cancelled, or so far left out.
  int64_t redone = 0;
  std::vector<TaskId> selected;  // Empty for a request without a selection.
};

std::string encode(const FeedAnswer& answer);  // Hides secrets.
FeedAnswer decode_feed_answer(std::string_view text);

std::string encode(RunEnd end);
std::optional<RunEnd> decode_run_end(std::string_view text);

}  // namespace muster
