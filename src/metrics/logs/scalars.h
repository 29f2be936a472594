// What every reader of a training log gives: named numbers, each at a step.
#pragma once

#include <string>
#include <string_view>

namespace muster::logs {

// What a log counts along.
enum class Axis {
  kStep,
  kEpoch,
  kCall,   // W&B's own step, which counts calls of log() unless the program sets it.
  kOrder,  // The log does not say, and `x` has no meaning.
};

struct Place {
  Axis axis = Axis::kOrder;
  double x = 0;
};

class ScalarSink {
 public:
  virtual ~ScalarSink() = default;

  virtual void add(std::string_view name, Place place, double value) = 0;
  // Part of the log was passed over. `what` follows the file's name: "has a bad record at byte 7".
  virtual void damaged(const std::string& /*what*/) {}
  virtual void written_at(double /*seconds*/) {}
  // The writer has declared void what earlier files of its folder hold from `step` on.
  virtual void restarts_at(double /*step*/) {}
};

class NoSink : public ScalarSink {
 public:
  void add(std::string_view /*name*/, Place /*place*/, double /*value*/) override {}
};

enum class LogEnd {
  kWhole,  // The writer has succeeded, so a cut tail is damage.
  kCut,    // The writer may have been killed in the middle of a record.
};

// Reads one file. The result does not depend on how the bytes are cut into pieces, and no more than
// one record is kept. Bad input never throws.
class LogParser {
 public:
  virtual ~LogParser() = default;

  virtual void feed(std::string_view bytes, ScalarSink& sink) = 0;
  virtual void finish(LogEnd end, ScalarSink& sink) = 0;
};

}  // namespace muster::logs
