#include "metrics/formula.h"

#include <algorithm>

#include <fmt/core.h>

#include "base/errors.h"

namespace muster {
namespace {

class Inputs : public python::Scope {
 public:
  Inputs(std::span<const std::string> names, std::span<const double> values)
      : names_(names), values_(values) {}

  std::optional<python::Value> find(std::string_view name) const override {
    const auto found = std::ranges::find(names_, name);
    if (found == names_.end()) return std::nullopt;
    return python::Value::real(values_[found - names_.begin()]);
  }

 private:
  std::span<const std::string> names_;
  std::span<const double> values_;
};

}  // namespace

Formula::Formula(std::string_view text, std::span<const MetricSpec> metrics)
    : expression_(python::Expression::parse(text)) {
  for (size_t place = 0; place < metrics.size(); ++place) {
    const std::string& name = metrics[place].name;
    if (std::ranges::count(expression_.references(), name, &python::Reference::name) == 0) continue;
    inputs_.push_back(place);
    names_.push_back(name);
  }
}

double Formula::evaluate(std::span<const double> values) const {
  const python::Value result = expression_.evaluate(Inputs(names_, values));
  if (const auto number = result.number()) return *number;
  throw Error(fmt::format("the formula gave {}, which is not a number", result.type_name()));
}

}  // namespace muster
