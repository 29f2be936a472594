// The two records of Hugging Face's Trainer. `trainer_state.json` is exact and has the steps, but
// is written only with a checkpoint. The dicts that Trainer prints are current, but have four
// digits and only the epoch. Together they are one log: the state, and then what was printed since.
#pragma once

#include <deque>
#include <memory>
#include <optional>
#include <string>

#include "metrics/logs/rows.h"

namespace muster::logs {

// Reads the state's `log_history`, one entry at a time.
class TrainerState : public LogParser {
 public:
  void feed(std::string_view bytes, ScalarSink& sink) override;
  void finish(LogEnd end, ScalarSink& sink) override;

  // Whether `printed` is one of the latest entries, to the digits that it has.
  bool ends_with(const Row& printed) const;
  // Whether `printed` is the last entry that Trainer itself will have printed.
  bool was_last_to_print(const Row& printed) const;
  bool is_whole() const { return phase_ == Phase::kAfter; }
  bool is_empty() const { return latest_.empty(); }
  // The step at which a printed row's epoch is reached, if this state tells.
  std::optional<double> step_at(double epoch) const;

 private:
  enum class Phase { kBefore, kHistory, kAfter };

  void take_byte(char byte, ScalarSink& sink);
  void take_entry(ScalarSink& sink);

  Phase phase_ = Phase::kBefore;
  std::string text_;  // Before the history its last bytes, and then the open entry.
  int depth_ = 0;
  bool is_in_string_ = false;
  bool is_escaped_ = false;

  std::deque<Row> latest_;
  Row last_to_print_;
  bool has_trained_ = false;  // The history has the summary of the training.
  double steps_per_epoch_ = 0;
  int64_t stride_ = 0;  // Every step so far is a multiple of this.
};

// The dict on a line of output, if it looks like one that Trainer prints.
std::optional<Row> printed_row(std::string_view line);

// Reads a task's output.
class PrintedDicts {
 public:
  enum class Part {
    kAll,
    kAfterState,
    kRestOfTraining,  // After the state, and before the next of the task's trainings.
  };

  // `state` turns epochs into steps if it can. It must outlive this object.
  PrintedDicts(const TrainerState& state, Part part);
  PrintedDicts(const PrintedDicts&) = delete;
  PrintedDicts& operator=(const PrintedDicts&) = delete;
  ~PrintedDicts();

  LogParser& parser();
  // Gives the sink the latest dict. That one is held back, since a script may print it again.
  void flush(ScalarSink& sink);

  bool has_met_state() const;
  // Whether Trainer has printed only what the state does not end with, which is then another's.
  bool contradicts_state() const;
  // Whether a dict that was flushed has come again with more digits.
  bool is_outdated() const;

 private:
  class Parser;

  std::unique_ptr<Parser> parser_;
};

enum class StateMatch {
  kEmpty,  // The state has no history, or is still being written.
  kPrinted,
  kContradicted,
  kNothingPrinted,
};

// Whether `output` has the end of `state`, the text of a `trainer_state.json`.
StateMatch match_state(std::string_view state, std::string_view output);

}  // namespace muster::logs
