#include "engine/feed_answer.h"

#include "base/strings.h"
#include "probe/provenance/secrets.h"
#include "text/fields.h"

namespace muster {

std::string encode(const FeedAnswer& answer) {
  FieldWriter fields("answer");
  const auto add = [&](std::string_view name, const std::string& text) {
    fields.text(name, text_without_keys(text));
  };
  fields.integer("verdict", static_cast<int64_t>(answer.verdict));
  add("diagnostics", answer.diagnostics);
  for (const auto& [message, hint] : answer.warnings) {
    add("warning", message);
    add("warning_hint", hint);
  }
  add("error", answer.error.first);
  add("hint", answer.error.second);
  fields.integer("added", answer.added).integer("resumed", answer.resumed);
  fields.integer("redone", answer.redone);
  for (const TaskId id : answer.selected) fields.integer("selected", id);
  return fields.line();
}

FeedAnswer decode_feed_answer(std::string_view text) {
  const FieldReader fields(text);
  FeedAnswer answer{.diagnostics = fields.text("diagnostics"),
                    .error = {fields.text("error"), fields.text("hint")},
                    .added = fields.get<int64_t>("added"),
                    .resumed = fields.get<int64_t>("resumed"),
                    .redone = fields.get<int64_t>("redone")};
  for (const auto verdict : {FeedAnswer::Verdict::kMistake, FeedAnswer::Verdict::kAccepted}) {
    if (fields.integer("verdict") == static_cast<int64_t>(verdict)) answer.verdict = verdict;
  }
  const std::vector<std::string> hints = fields.texts("warning_hint");
  for (std::string& message : fields.texts("warning")) {
    const size_t place = answer.warnings.size();
    answer.warnings.emplace_back(std::move(message), place < hints.size() ? hints[place] : "");
  }
  for (const std::string& id : fields.texts("selected"))
    answer.selected.push_back(static_cast<TaskId>(parse_integer(id).value_or(0)));
  return answer;
}

std::string encode(RunEnd end) {
  return FieldWriter("end").integer("how", static_cast<int64_t>(end)).line();
}

std::optional<RunEnd> decode_run_end(std::string_view text) {
  for (const RunEnd end : {RunEnd::kSucceeded, RunEnd::kIncomplete, RunEnd::kInterrupted}) {
    if (FieldReader(text).integer("how") == static_cast<int64_t>(end)) return end;
  }
  return std::nullopt;
}

}  // namespace muster
