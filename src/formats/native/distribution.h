// A random parameter's values, and the numbers that stand for them in draws and searches.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "search/dimension.h"
#include "text/python/value.h"

namespace muster::native {

struct Distribution {
  search::Dimension dimension;
  std::vector<python::Value> choices;  // In the file's order. Empty unless the form is `choice`.
  uint64_t seed = 0;

  python::Value value_of(double number) const;  // `null` for NaN.
  // The inverse. A value that the parameter cannot have gives -1 for a category, and otherwise the
  // number that it is, or NaN.
  double number_of(const python::Value& value) const;
};

search::Dimension categories(size_t count, std::vector<double> weights = {});
const python::Value* name_of_map(
    const python::Value& value);  // Null unless it is one, with a name.
std::optional<double> finite_number_in(const python::Value& value);  // A boolean is none.

}  // namespace muster::native
