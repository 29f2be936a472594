// Runs one search for `./dev bench search`, by these lines on its input:
//
//   number LOW HIGH IS_LOGARITHMIC STEP   Adds a dimension.
//   category COUNT                        The same.
//   when PARENT LOW HIGH                  The last one is active only while PARENT is in that
//   range. suggest SEED, draw SEED               Adds a running trial, and prints its setting.
//   score TRIAL LOSS, fail TRIAL          Ends one.
#include <iostream>
#include <limits>
#include <numeric>
#include <stdexcept>
#include <string>

#include "search/sampler.h"

namespace muster::search {
namespace {

struct Condition {
  size_t child;
  size_t parent;
  double low;
  double high;
};

template <typename Value>
Value read() {
  Value value{};
  if (!(std::cin >> value)) throw std::runtime_error("a line lacks a number");
  return value;
}

Dimension read_category() {
  Dimension dimension{.law = Dimension::Law::kCategory};
  dimension.levels.resize(read<size_t>());
  std::iota(dimension.levels.begin(), dimension.levels.end(), 0);
  return dimension;
}

void print(const Setting& setting) {
  std::cout.precision(std::numeric_limits<double>::max_digits10);
  for (const double value : setting) std::cout << value << ' ';
  std::cout << '\n' << std::flush;
}

void serve() {
  std::vector<Condition> conditions;
  std::vector<Trial> trials;
  Space space;
  space.admit = [&](Setting& setting) {
    for (const auto& [child, parent, low, high] : conditions) {
      const bool holds = low <= setting[parent] && setting[parent] <= high;
      if (!holds) setting[child] = std::numeric_limits<double>::quiet_NaN();
    }
    return true;
  };
  for (std::string word; std::cin >> word;) {
    if (word == "number") {
      space.dimensions.push_back({.low = read<double>(),
                                  .high = read<double>(),
                                  .is_logarithmic = read<bool>(),
                                  .step = read<double>()});
    } else if (word == "category") {
      space.dimensions.push_back(read_category());
    } else if (word == "when") {
      conditions.push_back(
          {space.dimensions.size() - 1, read<size_t>(), read<double>(), read<double>()});
    } else if (word == "suggest" || word == "draw") {
      const auto setting = (word == "draw" ? draw : suggest)(space, trials, read<uint64_t>());
      if (!setting) throw std::runtime_error("the space is used up");
      trials.push_back({.setting = *setting});
      print(*setting);
    } else if (word == "score") {
      Trial& trial = trials.at(read<size_t>());
      trial.fate = Trial::Fate::kScored;
      trial.loss = read<double>();
    } else if (word == "fail") {
      trials.at(read<size_t>()).fate = Trial::Fate::kFailed;
    } else {
      throw std::runtime_error("unknown word: " + word);
    }
  }
}

}  // namespace
}  // namespace muster::search

int main() { muster::search::serve(); }
