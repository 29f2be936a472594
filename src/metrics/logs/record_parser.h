// What the parsers of binary records share. Private to this module.
#pragma once

#include <string>

#include "metrics/logs/scalars.h"

namespace muster::logs {

class RecordParser : public LogParser {
 public:
  void feed(std::string_view bytes, ScalarSink& sink) final;

 protected:
  // Deals with the start of `bytes`. Gives how many that took, or 0 if more are needed.
  virtual size_t take(std::string_view bytes, ScalarSink& sink) = 0;

  uint64_t offset() const { return offset_; }  // In the file, of what take() is given.
  bool has_untaken_bytes() const { return !pending_.empty(); }

  // One stretch of damage is reported once. It ends at the next whole record.
  void note_damage(ScalarSink& sink);
  void note_cut_tail(ScalarSink& sink);
  void note_whole_record() { is_in_damage_ = false; }
  void overlook_damage() { is_in_damage_ = true; }

 private:
  std::string pending_;
  uint64_t offset_ = 0;
  bool is_in_damage_ = false;
};

}  // namespace muster::logs
