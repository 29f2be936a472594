#include "formats/jube/run/position.h"

#include <fcntl.h>

#include <algorithm>
#include <array>

#include "base/secrets.h"
#include "formats/jube/run/layout.h"
#include "os/file.h"
#include "text/fields.h"

namespace muster::jube {
namespace {

constexpr std::array<std::string_view, 6> kPhaseNames = {"before",     "begun",   "awaiting",
                                                         "at_barrier", "leading", "has_led"};
constexpr std::string_view kLineEnd = " .\n";

std::string path_in(const std::string& dir) { return dir + "/.position"; }

std::pair<std::string, std::string> split_assignment(const std::string& text) {
  const size_t equals = text.find('=');
  return {text.substr(0, equals), unmask_secrets(text.substr(equals + 1))};
}

}  // namespace

void Position::go_to_next_operation() {
  ++operation;
  phase = Phase::kBefore;
  done_file.clear();
  error_file.clear();
}

Position read_position(const std::string& dir) {
  const std::string text = os::read_file(path_in(dir)).value_or("");
  const size_t end = text.rfind(kLineEnd);
  if (end == std::string::npos) return {};
  const size_t begin = text.rfind('\n', end) + 1;
  const FieldReader fields(std::string_view(text).substr(begin, end - begin));
  const auto* phase = std::ranges::find(kPhaseNames, fields.kind());
  if (phase == kPhaseNames.end()) return {};

  Position position{.staged = fields.get<size_t>("staged"),
                    .cycle = fields.get<int>("cycle"),
                    .operation = fields.get<size_t>("operation"),
                    .phase = static_cast<Position::Phase>(phase - kPhaseNames.begin()),
                    .begun_at = fields.get<int64_t>("begun_at"),
                    .output_offset = fields.get<int64_t>("output_offset"),
                    .done_file = fields.text("done_file"),
                    .error_file = fields.text("error_file"),
                    .submission = {.is_made = fields.integer("submitted_at").has_value(),
                                   .jobs = fields.texts("job"),
                                   .dir = fields.text("submitted_in"),
                                   .since = fields.get<int64_t>("submitted_at"),
                                   .operation = fields.get<size_t>("submitted_by")},
                    .values_cycle = fields.get<int>("values_cycle")};
  for (const std::string& entry : fields.texts("set"))
    position.environment.insert(split_assignment(entry));
  for (const std::string& name : fields.texts("unset")) position.environment[name];
  for (const std::string& entry : fields.texts("value"))
    position.cycle_values.insert(split_assignment(entry));
  return position;
}

// Each line starts with a line end, which sets it apart from one that a crash has cut short.
void save_position(const std::string& dir, const Position& position) {
  FieldWriter fields(kPhaseNames[static_cast<size_t>(position.phase)]);
  fields.integer("staged", static_cast<int64_t>(position.staged))
      .integer("cycle", position.cycle)
      .integer("operation", static_cast<int64_t>(position.operation))
      .integer("begun_at", position.begun_at)
      .integer("output_offset", position.output_offset)
      .text("done_file", position.done_file)
      .text("error_file", position.error_file)
      .integer("values_cycle", position.values_cycle);
  if (const Submission& submission = position.submission; submission.is_made) {
    fields.integer("submitted_at", submission.since)
        .text("submitted_in", submission.dir)
        .integer("submitted_by", static_cast<int64_t>(submission.operation));
    for (const std::string& job : submission.jobs) fields.text("job", job);
  }
  for (const auto& [name, value] : position.environment) {
    fields.text(value ? "set" : "unset", value ? name + "=" + mask_variables(*value) : name);
  }
  for (const auto& [name, value] : position.cycle_values)
    fields.text("value", fmt::format("{}={}", name, mask_variables(value)));

  const os::Fd file = os::open_file(path_in(dir), O_WRONLY | O_CREAT | O_APPEND);
  os::write_to(file, fmt::format("\n{}{}", fields.line(), kLineEnd), path_in(dir));
}

void prepare_retry(const std::string& dir) {
  Position position = read_position(dir);
  const bool is_awaiting = position.phase == Position::Phase::kAwaiting;
  if (!is_awaiting || os::exists(position.error_file) || !os::exists(position.done_file)) {
    if (is_awaiting && position.submission.is_made)
      position.operation = position.submission.operation;
    if (os::exists(position.error_file)) {
      os::remove_file(position.error_file);
      os::remove_file(position.done_file);
    }
    if (is_awaiting) position.submission = {};
    position.phase = Position::Phase::kBefore;
    save_position(dir, position);
  }
  clear_error(dir);
}

}  // namespace muster::jube
