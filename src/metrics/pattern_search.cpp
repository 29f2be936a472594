#include "metrics/pattern_search.h"

#include <algorithm>

#include <fmt/core.h>

#include "base/errors.h"
#include "base/strings.h"

namespace muster::metrics {
namespace {

constexpr size_t kPageBytes = 64 << 10;
constexpr int kMostFailures = 10;  // Each failure can take a tenth of a second.

bool names_line_end(std::string_view pattern) {
  // Escapes and negated sets are matched too, so that "\\n" and "[^\n]" do not count.
  static const Regex parts(R"((\n|\\[nR]|\\x0[aA]|\(\?[aimux]*s)|\\.|\[\^(?:\\.|[^]])*\])");
  for (size_t from = 0; const std::optional<RegexMatch> part = parts.search(pattern, from);) {
    if (part->groups[1]) return true;
    from = part->end;
  }
  return false;
}

// Adds the value of `match`, and gives the place to go on from.
size_t record(const RegexMatch& match, Series& series) {
  const auto group = std::find_if(match.groups.begin() + 1, match.groups.end(),
                                  [](const auto& candidate) { return candidate.has_value(); });
  const std::string_view text =
      (group == match.groups.end() ? match.groups[0] : *group).value_or("");
  const bool is_empty = match.begin == match.end;
  if (!is_empty || !text.empty()) series.add_text(text, "matched");
  return match.end + (is_empty ? 1 : 0);
}

// Records every match. Moves `from` along, so that it shows how far a search got that throws.
void record_all(const Regex& regex, std::string_view text, size_t& from, Series& series) {
  while (const std::optional<RegexMatch> match = regex.search(text, from)) {
    from = record(*match, series);
  }
}

}  // namespace

Pattern::Pattern(std::string_view text)
    : spans_lines(names_line_end(text)),
      regex(text, {.multiline = true, .within_lines = !spans_lines, .growing = spans_lines}) {}

void PatternSearch::feed(std::string_view lines, Series& series) {
  if (has_given_up()) return;
  if (pattern_->spans_lines) {
    window_ += lines;
    search_window(false, series);
  } else {
    search_each_line(lines.substr(0, lines.size() - 1), series);
  }
}

void PatternSearch::finish(Series& series) {
  if (pattern_->spans_lines) search_window(true, series);
}

void PatternSearch::search_each_line(std::string_view lines, Series& series) {
  size_t from = 0;
  try {
    return record_all(pattern_->regex, lines, from, series);
  } catch (const Error&) {
    // Some line is too hard for the pattern. Going line by line saves the values of the others.
  }
  while (from <= lines.size() && !has_given_up()) {
    const size_t end = std::min(lines.find('\n', from), lines.size());
    try {
      record_all(pattern_->regex, lines.substr(0, end), from, series);
    } catch (const Error& error) {
      note_failure(error, series);
    }
    from = end + 1;
  }
}

// The stream is divided into pages of a fixed size. A match that starts on one page may reach to
// the end of the next, and on to the end of that line. Until that much has arrived, only matches
// that more text cannot change are taken. So it makes no difference how the stream was cut.
void PatternSearch::search_window(bool finished, Series& series) {
  while (from_ < window_.size() && !has_given_up()) {
    // One page stays behind the search, for patterns that look back.
    if (from_ >= 2 * kPageBytes) {
      window_.erase(0, kPageBytes);
      from_ -= kPageBytes;
      continue;
    }
    const size_t page_end = (from_ / kPageBytes + 1) * kPageBytes;
    const size_t reach = window_.find('\n', page_end + kPageBytes);
    const bool is_settled = finished || reach != kNowhere;
    const std::string_view text =
        std::string_view(window_).substr(0, reach == kNowhere ? kNowhere : reach + 1);
    try {
      const std::optional<RegexMatch> match = is_settled
                                                  ? pattern_->regex.search(text, from_)
                                                  : pattern_->regex.search_so_far(text, from_);
      if (!match && !is_settled) return;
      from_ = match && (match->begin < page_end || !is_settled) ? record(*match, series) : page_end;
    } catch (const Error& error) {
      note_failure(error, series);
      failures_ = kMostFailures;  // There is no telling where the next match could start.
    }
  }
}

bool PatternSearch::has_given_up() const { return failures_ >= kMostFailures; }

void PatternSearch::note_failure(const std::exception& error, Series& series) {
  ++failures_;
  series.problem =
      fmt::format("{}, so {}", error.what(),
                  has_given_up() || pattern_->spans_lines ? "the rest of the text was passed over"
                                                          : "a line was passed over");
}

}  // namespace muster::metrics
