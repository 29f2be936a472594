// One run of a benchmark: its configuration and its workpackages, in memory and in its folder.
#pragma once

#include <memory>
#include <string>

#include "formats/jube/configuration.h"
#include "formats/jube/run/graph.h"
#include "formats/jube/run/workpackage_log.h"

namespace muster::jube {

Benchmark benchmark_of(const Configuration& configuration);  // Throws InputError.

class Run {
 public:
  // A new run with the workpackages that have no parents. Writes nothing. Throws InputError.
  static std::unique_ptr<Run> begin(Configuration configuration, const std::string& run_dir,
                                    Diagnostics& diagnostics);
  // Opens a run that Muster has written. Throws FatalError.
  static std::unique_ptr<Run> open(const std::string& run_dir);

  // A run without workpackages as yet. `run_dir` is absolute. Throws InputError.
  Run(Configuration configuration, const std::string& run_dir);
  Run(const Run&) = delete;
  Run& operator=(const Run&) = delete;

  const Configuration& configuration() const { return configuration_; }
  const Context& context() const { return context_; }
  const Benchmark& benchmark() const { return context_.benchmark; }
  const Graph& graph() const { return graph_; }
  const WorkpackageLog& log() const { return log_; }
  std::string dir_of(WorkpackageId id) const { return jube::dir_of(context_, graph_[id]); }

  // Changes made through this reference are not saved.
  Graph& scratch_graph() { return graph_; }

  // These change the run only in memory, until save().
  Ids make_children(WorkpackageId parent, Diagnostics& diagnostics);
  void restart(WorkpackageId id);
  void take_analysis(const Configuration& newer);
  void set_comment(const std::string& comment);

  // The run must be locked, unless only its configuration has changed.
  void save();
  // Saves a new run, whose folder appears whole or not at all. Gives false if the folder is taken.
  bool claim_folder();

 private:
  void save_in(const std::string& dir);

  Configuration configuration_;
  Context context_;
  Graph graph_;
  WorkpackageLog log_;
  bool is_new_ = false;
  bool has_new_configuration_ = false;
};

}  // namespace muster::jube
