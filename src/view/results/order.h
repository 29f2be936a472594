// The order of rows where --sort leaves it open: that of their parameters' values.
#pragma once

#include <string>
#include <vector>

#include "view/results/results.h"

namespace muster {

// Fills ResultColumn::listed from the "order=" entries among a run's `defaults`.
void take_listed_orders(Results& results, const std::vector<std::string>& defaults);

// `rows` by the values of `columns`: numbers from the lowest, then words as the campaign lists
// them, then other text in natural order. Rows that agree on the columns stay together, and in
// their order.
Rows in_order(const Results& results, Rows rows, const Places& columns);

// Sorts tasks by step, run, trial, and then by their own parameters.
void put_in_order(Results& results);

}  // namespace muster
