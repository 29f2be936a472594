// How much a setting promises, with all that is known taken together.
#pragma once

#include <optional>
#include <span>
#include <vector>

#include "search/forecast.h"

namespace muster::search {

class Promise {
 public:
  Promise(std::span<const Dimension> dimensions, std::span<const Trial> trials);

  // Whether fresh trials are still too few to be modelled, so that the next should just look
  // around.
  bool is_opening() const { return is_opening_; }
  // The best settings of fresh trials. Empty until their losses are modelled.
  std::span<const Setting> leaders() const;

  // Higher is better. Without any model, all points get the same.
  std::vector<double> scores(std::span<const Point> points) const;

 private:
  double cost_of_edges(const Point& point) const;
  bool is_near_leader(const Point& point) const;

  std::span<const Dimension> dimensions_;
  double fresh_trials_ = 0;
  bool is_opening_ = true;
  double enough_success_ = 0;  // The logarithm of a chance, beyond which more is no better.
  std::optional<Improvement> improvement_;
  std::optional<Chance> success_;
  std::optional<Chance> stale_lead_;
  std::optional<Point> leader_;  // If this turn is to stay near it.
};

}  // namespace muster::search
