// A metric that is worked out from others.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "model/metric_spec.h"
#include "text/python/expression.h"

namespace muster {

class Formula {
 public:
  // `text` may name any of `metrics`. Throws TextError.
  Formula(std::string_view text, std::span<const MetricSpec> metrics);

  const std::vector<size_t>& inputs() const { return inputs_; }  // Places in `metrics`.

  // `values` has one for each input. Throws Error, also if the result is not a number.
  double evaluate(std::span<const double> values) const;

 private:
  python::Expression expression_;
  std::vector<size_t> inputs_;
  std::vector<std::string> names_;  // Of the inputs.
};

}  // namespace muster
