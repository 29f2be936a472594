// Where one user's runs on one machine tell each other what they hold and wait for.
//
// Each run has one file, which its runner keeps locked. Where that lock is free, or the runner is
// suspended, the run counts by the attempts that its journals show to be under way.
//
// A busy run that finds itself alone says so, and then leaves the board alone for a tenth of a
// second, so that its tasks cost nothing here. A run that comes meanwhile waits that time out.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "model/run_observer.h"
#include "os/throttle.h"
#include "worker/board_entry.h"
#include "worker/unattended_run.h"

namespace muster {

// Never throws: where the board cannot be used, the run goes on as if it were alone.
class RunBoard {
 public:
  // Takes the first three members of `own`. Changes no file. `observer` must outlive this.
  RunBoard(BoardEntry own, RunObserver& observer);
  RunBoard(const RunBoard&) = delete;
  RunBoard& operator=(const RunBoard&) = delete;
  ~RunBoard();

  const RunClaim& own() const { return own_.claim; }  // Without tasks.

  // Whether the run may decide without lock(), read() and post().
  bool is_alone() const;

  bool lock();  // False while another run is deciding.
  // Nothing while another run still takes itself to be alone.
  std::optional<std::vector<RunClaim>> read();
  void post(RunClaim claim);  // Also unlocks.

  // When the run must next go through those three, if nothing else makes it.
  std::optional<Instant> next_look(bool has_waiting_tasks) const;

 private:
  std::optional<RunClaim> claim_in(const std::string& name, bool& must_wait);
  void write(const BoardEntry& entry);
  void give_up(const std::string& problem);

  BoardEntry own_;
  RunObserver& observer_;
  std::string folder_;
  std::string name_;  // Of the run's file. A later runner of the run takes that over.
  os::Fd file_;
  os::Fd lock_;
  bool is_usable_ = true;
  std::optional<Instant> locked_out_since_;

  bool has_company_ = false;
  std::optional<Instant> alone_until_;
  Instant look_began_;
  Instant last_post_;
  os::Throttle looks_{20, std::chrono::milliseconds(50), std::chrono::seconds(2)};
  std::map<std::string, UnattendedRun> unattended_;  // By the name of the file.
};

}  // namespace muster
