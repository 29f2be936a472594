#include "metrics/logs/record_parser.h"

#include <utility>

#include <fmt/core.h>

namespace muster::logs {

void RecordParser::feed(std::string_view bytes, ScalarSink& sink) {
  pending_.append(bytes);
  std::string_view rest = pending_;
  while (const size_t used = take(rest, sink)) {
    rest.remove_prefix(used);
    offset_ += used;
  }
  pending_.erase(0, pending_.size() - rest.size());
}

void RecordParser::note_damage(ScalarSink& sink) {
  if (!std::exchange(is_in_damage_, true))
    sink.damaged(fmt::format("has a damaged record at byte {}", offset_));
}

void RecordParser::note_cut_tail(ScalarSink& sink) {
  if (!std::exchange(is_in_damage_, true)) sink.damaged("ends in the middle of a record");
}

}  // namespace muster::logs
