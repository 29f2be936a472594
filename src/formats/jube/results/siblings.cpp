#include "formats/jube/results/siblings.h"

#include <algorithm>
#include <map>

#include "base/digest.h"

namespace muster::jube {
namespace {

uint64_t digest_of_values(const Workpackage& workpackage) {
  Digester digester;
  digester.add(workpackage.step);
  for (const Binding& binding : workpackage.bindings)
    digester.add(binding.name()).add(binding.text);
  return digester.value();
}

}  // namespace

Siblings::Siblings(const Graph& graph) {
  // A list such as "1,1" gives the same parents several children with the same values. The first
  // of them goes with the first of other parents, and so on.
  std::map<std::pair<uint64_t, Ids>, size_t> twins;
  std::map<std::tuple<uint64_t, std::vector<size_t>, size_t>, size_t> known;
  const auto group_for = [&](const Workpackage& workpackage) {
    if (workpackage.first_sibling < workpackage.id && graph.has(workpackage.first_sibling))
      return group_of_[workpackage.first_sibling];
    if (workpackage.parents.empty()) return groups_.size();
    std::vector<size_t> parents;
    parents.reserve(workpackage.parents.size());
    for (const WorkpackageId parent : workpackage.parents) parents.push_back(group_of_.at(parent));
    const uint64_t values = digest_of_values(workpackage);
    const size_t twin = twins[{values, workpackage.parents}]++;
    return known.try_emplace({values, std::move(parents), twin}, groups_.size()).first->second;
  };
  for (const WorkpackageId id : graph.all()) {
    group_of_.resize(id + 1);
    group_of_[id] = group_for(graph[id]);
    if (group_of_[id] == groups_.size()) groups_.emplace_back();
    groups_[group_of_[id]].push_back(id);
  }
  // Children are made in the order in which their parents end.
  for (Ids& group : groups_)
    std::ranges::stable_sort(group, {}, [&](WorkpackageId id) { return graph[id].iteration; });
}

}  // namespace muster::jube
