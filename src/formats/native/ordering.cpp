#include "formats/native/ordering.h"

#include <algorithm>
#include <functional>

#include "base/strings.h"

namespace muster::native {
namespace {

// Sorts by a depth-first walk, with its own stack since a chain may be as long as the file.
// `on_cycle` gets the members of a cycle, and must cut the last of them loose.
std::vector<size_t> sorted(const std::vector<std::vector<size_t>>& edges,
                           const std::function<void(std::vector<size_t>)>& on_cycle) {
  enum class Mark { kNew, kOnPath, kPlaced };
  std::vector<Mark> marks(edges.size(), Mark::kNew);
  std::vector<size_t> next_edge(edges.size(), 0);
  std::vector<size_t> order;
  std::vector<size_t> path;
  const auto enter = [&](size_t node) {
    marks[node] = Mark::kOnPath;
    path.push_back(node);
  };

  for (size_t root = 0; root < edges.size(); ++root) {
    if (marks[root] == Mark::kNew) enter(root);
    while (!path.empty()) {
      const size_t node = path.back();
      if (next_edge[node] == edges[node].size()) {
        marks[node] = Mark::kPlaced;
        order.push_back(node);
        path.pop_back();
        continue;
      }
      const size_t target = edges[node][next_edge[node]++];
      if (marks[target] == Mark::kNew) {
        enter(target);
      } else if (marks[target] == Mark::kOnPath) {
        on_cycle({std::ranges::find(path, target), path.end()});
      }
    }
  }
  return order;
}

template <typename T>
void rearrange(std::vector<T>& items, const std::vector<size_t>& order) {
  std::vector<T> arranged;
  arranged.reserve(items.size());
  for (const size_t index : order) arranged.push_back(std::move(items[index]));
  items = std::move(arranged);
}

std::string chain(const std::vector<size_t>& cycle, const std::vector<std::string>& names) {
  std::string text = names[cycle.back()];
  for (const size_t member : cycle) text += " -> " + names[member];
  return text;
}

void order_params(std::vector<ParamSpec>& params, Diagnostics& diagnostics) {
  std::vector<std::string> names;
  std::map<std::string, size_t> places;
  for (const ParamSpec& param : params) {
    places.emplace(param.name, names.size());
    names.push_back(param.name);
  }
  std::vector<std::vector<size_t>> edges(params.size());
  for (size_t i = 0; i < params.size(); ++i) {
    for (const std::string& used : params[i].uses) {
      if (const auto place = places.find(used); place != places.end()) {
        edges[i].push_back(place->second);
      }
    }
  }
  rearrange(params, sorted(edges, [&](const std::vector<size_t>& cycle) {
              ParamSpec& last = params[cycle.back()];
              diagnostics
                  .error(last.span, "parameter '{}' depends on itself: {}", last.name,
                         chain(cycle, names))
                  .hint("give one of these a value of its own");
              last = {.name = last.name, .span = last.span};
            }));
}

// Gives the steps that `step` needs, and leaves it only the needs that make sense.
std::vector<size_t> needed_steps(StepSpec& step, const std::vector<std::string>& names,
                                 Diagnostics& diagnostics) {
  std::vector<size_t> needed;
  std::set<size_t> seen;
  std::erase_if(step.needs, [&](const Need& need) {
    const size_t place = std::ranges::find(names, need.step.text) - names.begin();
    if (place == names.size()) {
      diagnostics.error(need.step.span, "unknown step '{}'", need.step.text)
          .hint(suggest(need.step.text, names));
      return true;
    }
    if (need.until != Until::kNothing && !seen.insert(place).second) return true;
    needed.push_back(place);
    return false;
  });
  return needed;
}

void order_steps(std::vector<StepSpec>& steps, Diagnostics& diagnostics) {
  std::vector<std::string> names;
  names.reserve(steps.size());
  for (const StepSpec& step : steps) names.push_back(step.name.text);
  std::vector<std::vector<size_t>> edges;
  edges.reserve(steps.size());
  for (StepSpec& step : steps) edges.push_back(needed_steps(step, names, diagnostics));

  rearrange(steps, sorted(edges, [&](const std::vector<size_t>& cycle) {
              std::erase_if(steps[cycle.back()].needs, [&](const Need& need) {
                if (need.step.text != names[cycle.front()]) return false;
                diagnostics
                    .error(need.step.span, "'{}' forms a cycle: {}",
                           need.until == Until::kNothing ? "follow" : "needs", chain(cycle, names))
                    .hint("none of these steps could ever start; remove one of the links");
                return true;
              });
            }));
}

}  // namespace

void put_in_order(Description& description, Diagnostics& diagnostics) {
  order_params(description.params, diagnostics);
  for (StepSpec& step : description.steps) order_params(step.params, diagnostics);
  order_steps(description.steps, diagnostics);
}

}  // namespace muster::native
