// The workpackages of a run. A step's workpackages are made when their parents are done, since
// their parameters may depend on what the parents have left.
#pragma once

#include <deque>
#include <optional>
#include <vector>

#include "formats/jube/workpackage.h"

namespace muster::jube {

using Ids = std::vector<WorkpackageId>;

class Graph {
 public:
  // `context` must outlive the graph.
  explicit Graph(const Context& context);

  bool has(WorkpackageId id) const { return id < nodes_.size() && nodes_[id].workpackage; }
  const Workpackage& operator[](WorkpackageId id) const;
  Ids all() const;
  Ids of_step(size_t step) const;
  Ids descendants_of(WorkpackageId id) const;
  int restarts_of(WorkpackageId id) const { return nodes_[id].restarts; }

  // Whether a step depends on the workpackage, and make_children() has yet to be called for it.
  bool owes_children(WorkpackageId id) const;

  // Both give the workpackages that they add. If they throw InputError, they have changed nothing.
  Ids make_roots(Diagnostics& diagnostics);
  Ids make_children(WorkpackageId parent, Diagnostics& diagnostics);
  // Makes children as if every workpackage succeeded, in the order of their ids.
  void make_all_children(Diagnostics& diagnostics);

  // Warns of steps that have no workpackage although their parents are done.
  void warn_of_empty_steps(Diagnostics& diagnostics) const;

  // For replaying what has been made.
  void add(Workpackage workpackage);
  void note_children_made(WorkpackageId parent);
  // Marks the workpackage to run again. It has no descendants until it has done so.
  void restart(WorkpackageId id);

 private:
  struct Node {
    std::optional<Workpackage> workpackage;
    bool has_made_children = false;
    int restarts = 0;
  };
  struct StepFacts {
    bool has_dependants = false;
    Ids parents;  // The step's workpackages that have made their children.
    const Parameter* disputed = nullptr;
  };

  void combine(size_t step, WorkpackageId last_done, std::vector<const Workpackage*>& parents,
               std::vector<Workpackage>& made, Diagnostics& diagnostics);
  Ids add_all(std::vector<Workpackage> made);

  const Context& context_;
  std::deque<Node> nodes_;  // By id.
  std::vector<StepFacts> steps_;
};

}  // namespace muster::jube
