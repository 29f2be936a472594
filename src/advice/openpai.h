// The votes and verdicts of OpenPAI's profiler, blind spots included, for comparison with it.
#pragma once

#include <array>
#include <bitset>
#include <string>
#include <string_view>
#include <vector>

#include "advice/advice.h"
#include "model/trace.h"

namespace muster::openpai {

constexpr std::array<std::string_view, 4> kPatterns = {"memory_imbalance", "gpu_and_memory_free",
                                                       "memory_full_gpu_free", "alternating"};

using Ballot = std::bitset<kPatterns.size()>;  // One window's votes, in the order of kPatterns.

struct Poll {
  std::vector<Ballot> windows;
  size_t rows_dropped = 0;  // The rows of the unfinished last window.
  std::string why_no_vote;  // Set where OpenPAI would crash. Then there are no windows.

  size_t votes(size_t pattern) const;
  std::string_view verdict(size_t pattern) const;  // "MOST", "SEVERAL", "A LITTLE" or "NO".
};

// The first of the trace's GPUs stands for GPU 0. Throws UsageError if the trace lacks times,
// utilisation or memory. Without CPU figures for the same rows, `alternating` gets no votes.
Poll take_poll(const Trace& trace);

bool has_cpu_rows(const Trace& trace);

// A finding for each pattern that got a vote.
Advice advice_from(const Poll& poll, const Trace& trace);

}  // namespace muster::openpai
