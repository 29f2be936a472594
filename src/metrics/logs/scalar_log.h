// All the series of one log.
#pragma once

#include <cmath>
#include <map>
#include <string>
#include <vector>

#include "metrics/logs/scalars.h"
#include "metrics/tally.h"

namespace muster::logs {

struct Series {
  Axis axis = Axis::kOrder;
  Tally values;  // With kOrder, each x is the value's number, from 1.
};

// How many values of a series are kept.
struct Keeping {
  size_t most = Tally::kUsuallyKept;
  std::vector<std::string> whole;  // The names of the series that are not to be thinned.
};

class ScalarLog : public ScalarSink {
 public:
  static constexpr size_t kMostNames = 10'000;
  static constexpr size_t kLongestName = 250;

  struct Entry {
    Series series;
    // These three also go by the values that are cut off.
    double first_value = NAN;
    double first_x = NAN;
    double greatest_x = NAN;
    double latest_x = NAN;
  };

  explicit ScalarLog(const Keeping& keeping) : keeping_(&keeping) {}

  void add(std::string_view name, Place place, double value) override;
  void damaged(const std::string& what) override;
  void written_at(double seconds) override;
  void restarts_at(double step) override { restart_ = std::fmin(restart_, step); }

  void clear();  // Before the log is read again. The cuts stay.
  // Leaves out the values of `name` from `x` on. Gives whether that takes reading the log again.
  bool cut(const std::string& name, double x);

  const std::map<std::string, Entry, std::less<>>& entries() const { return entries_; }
  double restart() const { return restart_; }
  bool was_written_beside(const ScalarLog& other) const;
  std::string damage() const;                    // Empty for none.
  uint64_t version() const { return version_; }  // Changes with the content.

 private:
  const Keeping* keeping_;
  std::map<std::string, Entry, std::less<>> entries_;
  std::map<std::string, double, std::less<>> cuts_;
  double restart_ = INFINITY;
  double first_time_ = NAN;
  double last_time_ = NAN;
  std::string first_damage_;
  int64_t damages_ = 0;
  uint64_t version_ = 0;
};

}  // namespace muster::logs
