#include "formats/jube/run/graph.h"

#include <stdexcept>

#include "formats/jube/expansion.h"

namespace muster::jube {

Graph::Graph(const Context& context) : context_(context), steps_(context.benchmark.steps.size()) {
  for (const StepDefinition& step : context.benchmark.steps) {
    for (const size_t parent : step.depends) steps_[parent].has_dependants = true;
  }
}

const Workpackage& Graph::operator[](WorkpackageId id) const {
  const std::optional<Workpackage>& workpackage = nodes_.at(id).workpackage;
  if (!workpackage) throw std::out_of_range(fmt::format("there is no workpackage {}", id));
  return *workpackage;
}

Ids Graph::all() const {
  Ids ids;
  for (WorkpackageId id = 0; id < nodes_.size(); ++id) {
    if (has(id)) ids.push_back(id);
  }
  return ids;
}

Ids Graph::of_step(size_t step) const {
  Ids ids = all();
  std::erase_if(ids, [&](WorkpackageId id) { return (*this)[id].step != step; });
  return ids;
}

Ids Graph::descendants_of(WorkpackageId id) const {
  Ids found;
  const auto is_in_subtree = [&](WorkpackageId parent) {
    return parent == id || std::ranges::binary_search(found, parent);
  };
  for (WorkpackageId later = id + 1; later < nodes_.size(); ++later) {
    if (has(later) && std::ranges::any_of((*this)[later].parents, is_in_subtree))
      found.push_back(later);
  }
  return found;
}

bool Graph::owes_children(WorkpackageId id) const {
  return steps_[(*this)[id].step].has_dependants && !nodes_[id].has_made_children;
}

Ids Graph::make_roots(Diagnostics& diagnostics) {
  std::vector<Workpackage> made;
  std::vector<const Workpackage*> none;
  for (size_t step = 0; step < steps_.size(); ++step) {
    if (context_.benchmark.steps[step].depends.empty()) combine(step, 0, none, made, diagnostics);
  }
  return add_all(std::move(made));
}

Ids Graph::make_children(WorkpackageId parent, Diagnostics& diagnostics) {
  std::vector<Workpackage> made;
  std::vector<const Workpackage*> parents;
  for (size_t step = 0; step < steps_.size(); ++step) {
    if (std::ranges::count(context_.benchmark.steps[step].depends, (*this)[parent].step) == 0)
      continue;
    combine(step, parent, parents, made, diagnostics);
  }
  note_children_made(parent);
  return add_all(std::move(made));
}

void Graph::make_all_children(Diagnostics& diagnostics) {
  for (WorkpackageId id = 0; id < nodes_.size(); ++id) {
    if (has(id) && owes_children(id)) make_children(id, diagnostics);
  }
}

// Each combination of parents is made once: when the last of them, `last_done`, is done.
void Graph::combine(size_t step, WorkpackageId last_done, std::vector<const Workpackage*>& parents,
                    std::vector<Workpackage>& made, Diagnostics& diagnostics) {
  const std::vector<size_t>& depends = context_.benchmark.steps[step].depends;
  if (parents.size() == depends.size()) {
    StepExpansion expansion =
        expand_step(context_, step, parents, nodes_.size() + made.size(), diagnostics);
    if (expansion.disputed != nullptr) steps_[step].disputed = expansion.disputed;
    std::ranges::move(expansion.workpackages, std::back_inserter(made));
    return;
  }
  const size_t next = depends[parents.size()];
  const Ids alone = {last_done};
  for (const WorkpackageId id : next == (*this)[last_done].step ? alone : steps_[next].parents) {
    const Workpackage& candidate = (*this)[id];
    const auto agrees = [&](const Workpackage* other) { return agree(*other, candidate); };
    if (!std::ranges::all_of(parents, agrees)) continue;
    parents.push_back(&candidate);
    combine(step, last_done, parents, made, diagnostics);
    parents.pop_back();
  }
}

void Graph::warn_of_empty_steps(Diagnostics& diagnostics) const {
  const std::vector<StepDefinition>& steps = context_.benchmark.steps;
  std::vector<size_t> counts(steps.size());
  for (const WorkpackageId id : all()) ++counts[(*this)[id].step];
  const auto is_through = [&](size_t step) {
    return counts[step] > 0 && steps_[step].parents.size() == counts[step];
  };
  for (size_t step = 0; step < steps.size(); ++step) {
    const StepDefinition& definition = steps[step];
    if (const Parameter* disputed = steps_[step].disputed) {
      diagnostics
          .warning(disputed->span,
                   "step '{}' gets no workpackage from parents that define '{}' differently",
                   definition.name, disputed->name)
          .hint("a step inherits its parents' parameters; to replace one, add update_mode=\"use\"");
    } else if (counts[step] == 0 && definition.active.empty() &&
               std::ranges::all_of(context_.benchmark.ancestors_of(step), is_through)) {
      diagnostics.warning(definition.span, "step '{}' gets no workpackage", definition.name)
          .hint("its parents must agree on the parameters that they share, and its sets with them");
    }
  }
}

void Graph::add(Workpackage workpackage) {
  if (workpackage.id >= nodes_.size()) nodes_.resize(workpackage.id + 1);
  nodes_[workpackage.id].workpackage = std::move(workpackage);
}

Ids Graph::add_all(std::vector<Workpackage> made) {
  Ids ids;
  ids.reserve(made.size());
  for (Workpackage& workpackage : made) {
    ids.push_back(workpackage.id);
    add(std::move(workpackage));
  }
  return ids;
}

void Graph::note_children_made(WorkpackageId parent) {
  steps_[(*this)[parent].step].parents.push_back(parent);
  nodes_[parent].has_made_children = true;
}

void Graph::restart(WorkpackageId id) {
  for (const WorkpackageId descendant : descendants_of(id)) nodes_[descendant] = {};
  nodes_[id].has_made_children = false;
  ++nodes_[id].restarts;
  for (StepFacts& step : steps_) {
    std::erase_if(step.parents,
                  [&](WorkpackageId parent) { return !nodes_[parent].has_made_children; });
  }
}

}  // namespace muster::jube
