// A metric's pattern on the first line, a path into JSON on the second, and then a task's output.
#include <algorithm>
#include <array>
#include <cmath>

#include "fuzz/harness.h"
#include "metrics/scanner.h"

namespace muster::fuzz {

void try_input(std::string_view input) {
  const std::array<MetricSpec, 2> specs{{{.pattern = std::string(take_until(input, '\n'))},
                                         {.json = std::string(take_until(input, '\n'))}}};
  if (specs[0].pattern.empty() || specs[1].json.empty()) return;
  const MetricPatterns patterns(specs);

  MetricScanner whole(patterns);
  whole.feed(input);
  whole.finish();
  MetricScanner piecewise(patterns);
  for (size_t at = 0; at < input.size(); at += 7) piecewise.feed(input.substr(at, 7));
  piecewise.finish();

  const auto same = [](double a, double b) { return a == b || (std::isnan(a) && std::isnan(b)); };
  for (size_t metric = 0; metric < specs.size(); ++metric) {
    require(std::ranges::equal(whole.take_series(metric), piecewise.take_series(metric), same) ||
                !whole.problem(metric).empty() || !piecewise.problem(metric).empty(),
            "a series does not depend on how the output arrives");
  }
}

}  // namespace muster::fuzz
