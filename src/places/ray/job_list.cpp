#include "places/ray/job_list.h"

#include <algorithm>

#include "base/strings.h"

namespace muster::ray {
namespace {

constexpr std::string_view kEntryStart = "JobDetails(";

// Each value as Python has written it.
using WrittenFields = std::map<std::string_view, std::string_view>;

// The place of the quote that closes the one at `start`, or else the text's size.
size_t closing_quote(std::string_view text, size_t start) {
  size_t at = start + 1;
  while (at < text.size() && text[at] != text[start]) at += text[at] == '\\' ? 2 : 1;
  return std::min(at, text.size());
}

// The first string in a value such as 'a\nb' or <JobStatus.FAILED: 'FAILED'>. What Python found
// unprintable stays escaped.
std::string string_in(std::string_view value) {
  const size_t start = value.find_first_of("'\"");
  if (start == kNowhere) return "";
  const size_t end = closing_quote(value, start);
  std::string text;
  for (size_t at = start + 1; at < end; ++at) {
    const bool is_escape = value[at] == '\\' && at + 1 < end && is_one_of(value[at + 1], "nt\\'\"");
    const char c = value[is_escape ? ++at : at];
    text += is_escape && c == 'n' ? '\n' : is_escape && c == 't' ? ' ' : c;
  }
  return text;
}

// Takes "a=1, b=(2, 3))" from the front of `text`.
std::optional<WrittenFields> take_fields(std::string_view& text) {
  WrittenFields fields;
  int64_t depth = 0;
  for (size_t at = 0, start = 0; at < text.size(); ++at) {
    const char c = text[at];
    if (depth == 0 && is_one_of(c, ",)")) {
      const std::string_view field = trim(text.substr(start, at - start));
      if (const size_t equals = field.find('='); equals != kNowhere)
        fields[field.substr(0, equals)] = field.substr(equals + 1);
      start = at + 1;
      if (c == ',') continue;
      text.remove_prefix(start);
      return fields;
    }
    if (is_one_of(c, "'\"")) at = closing_quote(text, at);
    if (is_one_of(c, "([{")) ++depth;
    if (is_one_of(c, ")]}")) --depth;
  }
  return std::nullopt;
}

ListedJob listed_job(WrittenFields& fields) {
  ListedJob job{.status = string_in(fields["status"]),
                .error_type = string_in(fields["error_type"]),
                .message = string_in(fields["message"])};
  const std::string agent =
      replace_all(string_in(fields["driver_agent_http_address"]), "http://", "");
  job.address = agent.substr(0, agent.rfind(':'));
  if (const auto code = parse_integer(fields["driver_exit_code"]))
    job.exit_code = static_cast<int>(std::clamp<int64_t>(*code, -255, 255));
  return job;
}

}  // namespace

std::optional<JobList> read_job_list(std::string_view text, std::string_view prefix) {
  const std::vector<std::string_view> lines = split(text, '\n');
  const auto first = std::ranges::find_if(lines, [](std::string_view line) {
    return trim(line) == "[]" || (line.starts_with('[') && line.substr(1).starts_with(kEntryStart));
  });
  if (first == lines.end()) return std::nullopt;
  text.remove_prefix(first->data() - text.data());
  text = trim(trim(text).substr(1));

  JobList jobs;
  while (text.starts_with(kEntryStart)) {
    text.remove_prefix(kEntryStart.size());
    std::optional<WrittenFields> fields = take_fields(text);
    if (!fields || !fields->contains("submission_id")) return std::nullopt;
    const std::string id = string_in((*fields)["submission_id"]);
    if (id.starts_with(prefix)) jobs[id] = listed_job(*fields);
    text = trim(text.substr(text.starts_with(',') ? 1 : 0));
  }
  return text.starts_with(']') ? std::optional(std::move(jobs)) : std::nullopt;
}

}  // namespace muster::ray
