// A Scene whose campaign has a search.
#pragma once

#include <set>

#include <gmock/gmock.h>

#include "engine/read/run_view.h"
#include "engine/scene.h"

namespace muster {

class SearchScene : public Scene {
 public:
  using Scene::Scene;

  // That word of each attempt's command, in the order of their starts. Those without it are left
  // out.
  std::vector<std::string> given(std::string_view word) const {
    std::vector<std::string> values;
    for (const fake::Site::Attempt& attempt : site.attempts) {
      if (std::string value = fake::word_in(attempt.order, word); !value.empty())
        values.push_back(std::move(value));
    }
    return values;
  }

  std::vector<double> numbers(std::string_view word) const {
    std::vector<double> values;
    for (const std::string& text : given(word)) values.push_back(std::stod(text));
    return values;
  }

  size_t distinct(std::string_view word) const {
    const std::vector<std::string> all = given(word);
    return std::set(all.begin(), all.end()).size();
  }

  size_t most_at_once() const {
    size_t most = 0;
    for (const fake::Site::Attempt& attempt : site.attempts) {
      const auto is_under_way = [&](const fake::Site::Attempt& other) {
        return other.began <= attempt.began && other.outcome->at > attempt.order.start.at;
      };
      most = std::max<size_t>(most, std::ranges::count_if(site.attempts, is_under_way));
    }
    return most;
  }

  // As `muster status` tells of the searches.
  std::string standing() const {
    RunView view(folder());
    std::vector<std::string> lines;
    for (const search::Study& study : view.studies())
      lines.push_back(study.standing().progress + "; " + study.standing().best);
    return join(lines, "\n");
  }

  int64_t count_tasks(bool TaskRecord::*flag) const {
    return std::ranges::count(tasks(), true, flag);
  }
};

// A campaign of one step, whose loss is a parabola in `x` unless `script` prints another.
inline std::string search_of(int samples, std::string_view params = "x: {uniform: [0, 1]}",
                             std::string_view search = "", std::string_view script = "") {
  return fmt::format(
      "samples: {}\nsearch: {{metric: loss, goal: min, {}}}\nparams: {{{}}}\n"
      "metrics: {{loss: 'loss (.+)'}}\nrun: work s=10 x={{{{x}}}} trial={{{{muster.trial}}}} {}\n",
      samples, search, params, script.empty() ? "prints={{ (x - 0.3) ** 2 }}" : script);
}

}  // namespace muster
