// Reads the values of some metrics from one file, as that file grows.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "metrics/scanner.h"
#include "metrics/splice.h"
#include "metrics/tally.h"
#include "os/read_mark.h"

namespace muster {

class SeriesReader {
 public:
  enum class Origin {
    kFile,      // The task may write it anew at any time.
    kLog,       // "stdout.log", after the "stdout.1.log" and so on of the attempts it resumed.
    kEveryLog,  // Like kLog, where every attempt counts as resuming the last.
  };

  // `tallies` has an empty Tally for each metric.
  SeriesReader(MetricPatterns patterns, std::vector<Tally> tallies, std::string path,
               Origin origin);

  // Reads what is new, and takes its size from `budget`. Gives whether the present end is reached.
  bool advance(size_t& budget);
  // Call once nothing more will be written to the present file.
  void finish();

  bool has_earlier_logs() const { return earlier_logs_ > 0; }
  bool has_file() const { return has_file_; }
  const Tally& tally(size_t metric) const { return tallies_[metric]; }
  const std::string& problem(size_t metric) const { return problems_[metric]; }

 private:
  bool read(const std::string& path, size_t& budget);
  bool is_rewritten(int fd, const os::FileStatus& status) const;
  void feed(std::string_view bytes);
  void take_values();
  void find_earlier_logs();
  std::string earlier_log(int number) const;
  void begin_file();

  MetricPatterns patterns_;
  std::string path_;
  Origin origin_;
  std::vector<Tally> tallies_;
  std::vector<std::string> problems_;
  bool has_file_ = false;
  std::vector<Tally> empty_tallies_;

  int earlier_logs_ = 0;
  int next_log_ = 1;             // The number of the next earlier log to read.
  std::vector<Splice> splices_;  // By metric. None unless an earlier log counts.

  // The state of the file that is being read.
  std::optional<MetricScanner> scanner_;
  PositionTracker tracker_;
  std::string line_;  // The start of the unfinished line.
  Position position_;
  os::ReadMark mark_;
  bool is_finished_ = false;
};

}  // namespace muster
