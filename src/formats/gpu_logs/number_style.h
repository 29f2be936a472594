// How one log writes its numbers, which a spreadsheet may have changed. Private to this module.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "formats/gpu_logs/columns.h"
#include "text/numeral.h"

namespace muster::gpu_logs {

// A log is read only once. So "9.000" goes by the cells up to the end of its row, and failing that
// by what is usual, which later cells must bear out. Both methods throw Error.
class NumberStyle {
 public:
  explicit NumberStyle(char separator) : separator_(separator) {}

  // Call for all of a row's cells, before any of them is read.
  void observe(const Column& column, std::string_view cell);
  double read(const Column& column, std::string_view cell);

  // A note on the decimal mark that was guessed, if nothing in the log has confirmed it.
  std::optional<std::string> doubt() const { return shown_ ? std::nullopt : guess_; }

 private:
  bool is_as_logged(std::string_view cell) const;
  void guess(const Column& column, std::string_view number, std::string_view unit);

  char separator_;
  std::optional<DecimalMark> shown_;
  std::optional<DecimalMark> guessed_;
  std::optional<std::string> guess_;  // The guess in words.
};

}  // namespace muster::gpu_logs
