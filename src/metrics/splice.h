// Joins the values that the attempts of one task have printed into one series, in which a stretch
// that was done twice counts once.
#pragma once

#include <array>
#include <optional>
#include <string_view>
#include <vector>

namespace muster {

// How far a program had come, by the counters on a line: {3, 200} for "epoch 3, step 200".
using Position = std::optional<std::array<double, 2>>;

class PositionTracker {
 public:
  // The position on `line`, or else that of the last heading such as "Epoch 3/10".
  Position read(std::string_view line);

 private:
  Position heading_;
};

class Splice {
 public:
  // Starts the values of another attempt, which may have resumed from the ones before.
  void begin_attempt() { is_at_seam_ = true; }
  bool is_at_seam() const { return is_at_seam_; }

  // An attempt's first value drops the earlier values that the attempt is going to repeat.
  void add(double value, Position position);
  const std::vector<double>& values() const { return values_; }

 private:
  size_t count_to_keep(double first, Position position) const;

  std::vector<double> values_;
  std::vector<Position> positions_;
  bool is_at_seam_ = false;
};

}  // namespace muster
