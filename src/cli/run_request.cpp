#include "cli/run_request.h"

#include <algorithm>

#include "base/errors.h"
#include "base/strings.h"
#include "os/path.h"
#include "probe/provenance/record.h"
#include "probe/provenance/secrets.h"
#include "text/fields.h"

namespace muster::cli {
namespace {

// Changes when an older runner would misread a request, or pass over a part of it.
constexpr std::string_view kRequestKind = "run-1";

size_t count_masks(const std::string& text) {
  size_t count = 0;
  for (size_t at = 0; (at = text.find("[hidden", at)) != kNowhere; ++at) ++count;
  return count;
}

// The runner puts its own variables' values in place of the masks.
void add_masked(FieldWriter& fields, std::string_view name, const Words& words) {
  const std::string line = mask_variables(join(words, " "));
  if (count_masks(text_without_keys(line)) > count_masks(line)) {
    throw FatalError(
        "the run has a runner, and the command line holds a secret that cannot be passed to it",
        "a secret reaches a runner only as a variable that was exported when that was started");
  }
  for (const std::string& word : words) fields.text(name, mask_variables(word));
}

Words unmasked(const FieldReader& fields, std::string_view name) {
  Words words = fields.texts(name);
  try {
    for (std::string& word : words) word = require_secrets(std::move(word));
  } catch (const UsageError& error) {
    throw UsageError(fmt::format("{} where the runner is", error.what()),
                     "end the runner first, and then run this again");
  }
  return words;
}

template <typename Pairs>
Words assignments_in(const Pairs& pairs) {
  Words words;
  for (const auto& [name, value] : pairs) words.push_back(fmt::format("{}={}", name, value));
  return words;
}

Variables pairs_in(const Words& assignments) {
  Variables pairs;
  for (const std::string& word : assignments) {
    const size_t equals = word.find('=');
    pairs.emplace_back(word.substr(0, equals), word.substr(equals + 1));
  }
  return pairs;
}

}  // namespace

std::string encode_request(const RunOptions& options, const LaunchOptions& launch,
                           const ShellChoices& choices) {
  FieldWriter fields(kRequestKind);
  fields.text("file", launch.campaign_file).text("folder", os::real_path("."));
  add_masked(fields, "override", launch.overrides);
  add_masked(fields, "format_option", launch.format_options);
  if (const auto& line = options.one_liner) {
    add_masked(fields, "command", line->command);
    add_masked(fields, "param", line->params);
    add_masked(fields, "metric", line->metrics);
    add_masked(fields, "setting", assignments_in(line->settings));
  }
  add_masked(fields, "limit", assignments_in(options.limits));
  fields.text("python", choices.python);
  for (const std::string& variable : choices.variables) fields.text("variable", variable);

  const SelectionText& selection = options.selection;
  add_masked(fields, "id", selection.ids);
  add_masked(fields, "step", selection.steps);
  add_masked(fields, "state", selection.states);
  if (selection.where) add_masked(fields, "where", {*selection.where});
  fields.integer("redo", static_cast<int64_t>(launch.redo));
  fields.integer("allows_cleaned", launch.allows_cleaned ? 1 : 0);
  fields.text("host", os::Host::here().name);
  fields.integer("asked_at", launch.asked_at.time_since_epoch().count());

  const auto for_record = [](const std::string& text) {
    return command_without_secrets(text_without_keys(text));
  };
  fields.text("note", for_record(launch.note));
  for (const std::string& word : own_command_line()) fields.text("word", for_record(word));
  return fields.line();
}

RunOptions options_for_request(const std::string& request, RunOptions options) {
  const FieldReader fields(request);
  if (fields.kind() != kRequestKind) {
    throw FatalError("the run's runner is of another release of Muster",
                     "use that release, or end the runner first");
  }
  require_same_choices({fields.text("python"), fields.texts("variable")});
  options.is_handed_over = true;
  options.file = os::short_path(fields.text("file"));
  options.one_liner.reset();
  if (fields.text("file").empty()) {
    if (const std::string here = os::real_path("."); fields.text("folder") != here) {
      throw UsageError(fmt::format("the run's runner works in {}, and so would this command", here),
                       "run it in that folder");
    }
    options.one_liner = {unmasked(fields, "command"), unmasked(fields, "param"),
                         unmasked(fields, "metric"), pairs_in(unmasked(fields, "setting"))};
  }
  const Variables limits = pairs_in(unmasked(fields, "limit"));
  change_limits({limits.begin(), limits.end()}, options);

  options.selection = {unmasked(fields, "id"), unmasked(fields, "step"), unmasked(fields, "state")};
  for (const std::string& where : unmasked(fields, "where")) options.selection.where = where;
  LaunchOptions& launch = options.launch;
  launch.selection = Selection(options.selection);
  launch.campaign_file.clear();
  launch.overrides = unmasked(fields, "override");
  launch.format_options = unmasked(fields, "format_option");
  launch.redo = static_cast<Redo>(
      std::clamp(fields.get<int64_t>("redo"), int64_t{0}, static_cast<int64_t>(Redo::kAll)));
  launch.asked_at = fields.text("host") == os::Host::here().name
                        ? Timestamp(Duration(fields.get<int64_t>("asked_at")))
                        : Timestamp::max();
  launch.allows_cleaned = fields.get<bool>("allows_cleaned");
  launch.note = fields.text("note");
  launch.command_line = fields.texts("word");
  return options;
}

}  // namespace muster::cli
