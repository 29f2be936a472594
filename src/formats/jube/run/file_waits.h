// Workpackages that wait for a done_file. If a Slurm job was to make the file, and has ended
// without doing so, the workpackage is marked as an error.
#pragma once

#include <map>
#include <memory>
#include <optional>

#include "base/units.h"
#include "formats/jube/run/position.h"
#include "formats/jube/run/run.h"
#include "os/throttle.h"

namespace muster::jube {

class FileWaits {
 public:
  explicit FileWaits(const Run& run);

  static bool is_over(const Position& position);

  // `is_old` if an earlier launch submitted the job. take_ready() then waits for Slurm's answer.
  void add(WorkpackageId id, Position position, bool is_old);
  void remove(WorkpackageId id) { waits_.erase(id); }

  // Removes and gives the workpackages that can go on. Cheap: it looks only now and then.
  Ids take_ready();

 private:
  // Slurm can take minutes to answer, so it is asked beside the run loop.
  struct SlurmQuery;

  void ask_about_jobs();
  void take_answer(Ids& ready);

  const Run& run_;
  bool is_on_network_;
  std::map<WorkpackageId, Position> waits_;
  os::Throttle looks_{20};
  std::optional<Instant> next_query_;
  std::optional<Instant> first_query_;
  std::shared_ptr<SlurmQuery> query_;
  bool must_know_now_ = false;
};

}  // namespace muster::jube
