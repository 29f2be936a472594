// One log of a task, read as it grows.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "metrics/logs/formats.h"
#include "metrics/logs/scalar_log.h"

namespace muster::logs {

// To read a log again, make another source. A source never throws for a file that is bad or gone.
class LogSource {
 public:
  virtual ~LogSource() = default;

  // Adds what is new to `log`, which it clears first if the file has been written anew. Takes what
  // it reads from `budget`, and gives whether the present end is reached.
  virtual bool advance(size_t& budget, ScalarLog& log) = 0;
  // Call after the last advance(), once nothing more will be written.
  virtual void finish(LogEnd /*end*/, ScalarLog& /*log*/) {}
};

// Where a log is, and how to read it.
struct LogFile {
  int attempt = 1;
  Format format = Format::kTable;
  std::string path;     // Absolute. Empty for a Trainer without a state.
  std::string name;     // The path as the task knew it, for people.
  std::string run;      // See run_of(). Of a database, ends in the id of one of its runs.
  std::string earlier;  // A copy of the file from before the attempt, whose content does not count.
  std::string output;   // For a Trainer: the attempt's stdout.
  bool is_one_of_several = false;  // For a Trainer: others have printed there too.

  bool operator==(const LogFile&) const = default;
};

std::unique_ptr<LogSource> source_for(const LogFile& file);

}  // namespace muster::logs
