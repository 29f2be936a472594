// The file that holds a run's workpackages with their evaluated parameters. It is only appended to,
// by whoever has locked the run:
//
//   workpackage id=3 step=1 parent=0 folder=000003_run value=0.2:text ...
//   made parent=0
//   restart id=0
//
// Workpackages count only once the `made` line after them is whole.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "formats/jube/run/graph.h"

namespace muster::jube {

class WorkpackageLog {
 public:
  // `context` must outlive the log.
  explicit WorkpackageLog(const Context& context) : context_(context) {}

  static std::string path_in(const std::string& run_dir);

  void replay(Graph& graph);

  // These only note a line. save() adds all that has been noted to the file in `dir`, and throws
  // FatalError if someone else has written to that since replay().
  void note_made(const Graph& graph, const Ids& made, std::optional<WorkpackageId> parent);
  void note_restart(WorkpackageId id);
  void save(const std::string& dir);

  // With its offset, one workpackage can be read without the others.
  int64_t offset_of(WorkpackageId id) const { return id < offsets_.size() ? offsets_[id] : 0; }
  Workpackage read_at(int64_t offset) const;

 private:
  std::string line_of(const Workpackage& workpackage) const;
  Workpackage parse(std::string_view line) const;
  void set_offset(WorkpackageId id, int64_t offset);
  [[noreturn]] void fail_damaged() const;

  const Context& context_;
  std::vector<int64_t> offsets_;
  int64_t size_ = 0;       // The bytes of the file that count.
  int64_t seen_size_ = 0;  // size_, and whatever a crash has left after it.
  std::string unsaved_;
};

}  // namespace muster::jube
