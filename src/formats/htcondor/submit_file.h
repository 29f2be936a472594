// A submit file as condor_submit reads it: its macros, and what each `queue` statement asks for.
#pragma once

#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "formats/htcondor/macros.h"
#include "formats/htcondor/queue.h"
#include "formats/htcondor/submission.h"

namespace muster::htcondor {

struct Batch {
  Queue queue;
  SourceSpan span;
  Moment moment = 0;
  int64_t cluster = 0;  // Counted within the file. A new executable starts a new cluster.
  int64_t first_process = 0;
};

struct SubmitFile {
  MacroTable macros;
  std::vector<Batch> batches;         // Only the batches that have jobs.
  std::vector<std::string> included;  // Absolute paths.
};

// From the command line.
struct Additions {
  std::vector<std::string> definitions;  // "NAME=VALUE", before the first line.
  std::vector<std::string> appended;     // Lines before each `queue`, or a `queue` itself.
};

bool is_submit_file(std::string_view text);

// Runs the commands of `include` and `queue`. Mistakes go to `diagnostics`.
std::unique_ptr<SubmitFile> read_submit_file(const std::shared_ptr<const SourceFile>& file,
                                             const Additions& additions,
                                             const Submission& submission,
                                             Diagnostics& diagnostics);

}  // namespace muster::htcondor
