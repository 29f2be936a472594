#include "search/importance.h"

namespace muster::search {

std::vector<double> importances(std::span<const Dimension> /*dimensions*/,
                                std::span<const Trial> /*trials*/) {
  return {};
}

}  // namespace muster::search
