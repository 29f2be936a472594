// The grid of the live views: a row for each experiment, and a column for each step.
#pragma once

#include <cmath>
#include <deque>
#include <map>
#include <optional>
#include <string>
#include <unordered_map>
#include <vector>

#include "model/task_record.h"
#include "view/text/style.h"

namespace muster {

class Board {
 public:
  struct Place {
    uint32_t row = 0;
    uint32_t step = 0;

    auto operator<=>(const Place&) const = default;
  };

  Board(const std::vector<std::string>& steps, std::vector<std::string> experiment_params);

  // Adds the row and the column if they are new. A step shows the first of its metrics.
  Place place_of(const std::string& step, const Params& params,
                 const std::vector<MetricSpec>& metrics);

  void count(Place place, State state, int by);
  void set_running_since(Place place, Timestamp since) { since_[place] = since; }
  void measure(Place place, const std::vector<MetricValue>& metrics);

  // Whole lines. Where not every row fits, those that are running come first, then the failed ones,
  // then the latest to finish.
  std::string render(size_t most_lines, Timestamp now, const Style& style) const;

 private:
  struct Tally {
    int32_t tasks = 0;
    int32_t running = 0;
    int32_t failed = 0;
    int32_t succeeded = 0;
    int32_t ended = 0;
    State last = State::kPending;
    bool has_metric = false;
    float latest = NAN;
    float best = NAN;
  };
  struct Column {
    std::string step;
    std::string metric;
    std::optional<Goal> goal;    // Without a goal, no best is shown.
    std::vector<Tally> tallies;  // By row.
    bool is_guessed = false;     // The campaign has not named the metric.
  };

  struct Layout {
    int detail = 0;
    size_t first_step = 0;
    bool names_params = false;  // "lr=0.1 seed=2", and not "0.1 2".
    size_t label_width = SIZE_MAX;
  };

  const Tally& tally_at(Place place) const;
  int urgency_of(uint32_t row) const;
  std::vector<uint32_t> choose_rows(size_t count) const;
  std::string cell_text(Place place, Timestamp now, int detail) const;
  std::optional<Layout> choose_layout(const std::vector<uint32_t>& rows, Timestamp now,
                                      size_t width) const;
  std::string table(const std::vector<uint32_t>& rows, Timestamp now, const Layout& layout,
                    const Style& style) const;

  std::vector<std::string> experiment_params_;
  std::vector<Column> columns_;
  std::deque<std::string> labels_;  // By row.
  std::unordered_map<uint64_t, uint32_t> rows_;
  std::map<Place, Timestamp> since_;
};

}  // namespace muster
