#include "metrics/scanner.h"

#include <algorithm>
#include <optional>
#include <utility>

#include <fmt/core.h>

#include "base/strings.h"
#include "base/units.h"
#include "metrics/json_search.h"
#include "metrics/lines.h"
#include "metrics/pattern_search.h"

namespace muster {
namespace {

// Where JSON is looked for, a line may be as long as a document.
constexpr size_t kLongestLine = 1 << 20;

// Looks for tqdm's "[00:12<00:03, 8.2it/s". Some terminals and loggers give each frame a line.
bool looks_like_a_bar(std::string_view text) {
  static const Regex times(R"(\d<[\d:?]+, +[\d.?]+(?:\w+/s|s/\w+))");
  return text.find('<') != kNowhere && times.search(text);
}

std::string size_text(size_t bytes) { return format_bytes({static_cast<int64_t>(bytes)}); }

}  // namespace

// A pair is the number of a metric, and what to look for.
struct MetricPatterns::Compiled {
  std::vector<std::pair<size_t, metrics::Pattern>> patterns;
  std::vector<std::pair<size_t, std::string>> paths;
  std::vector<size_t> counted;
};

MetricPatterns::MetricPatterns(std::span<const MetricSpec> specs) {
  auto compiled = std::make_shared<Compiled>();
  for (size_t metric = 0; metric < specs.size(); ++metric) {
    if (specs[metric].reduce == Reduce::kCount) compiled->counted.push_back(metric);
    if (specs[metric].json.empty()) {
      compiled->patterns.emplace_back(metric, metrics::Pattern(specs[metric].pattern));
    } else {
      compiled->paths.emplace_back(metric, specs[metric].json);
    }
  }
  compiled_ = std::move(compiled);
}

struct MetricScanner::State {
  explicit State(std::shared_ptr<const MetricPatterns::Compiled> what)
      : wanted(std::move(what)),
        series(wanted->patterns.size() + wanted->paths.size()),
        longest_line(wanted->paths.empty() ? kLongestLine : metrics::kLargestDocument),
        assembler(longest_line) {
    for (const size_t metric : wanted->counted) series[metric].counts_only = true;
    searches.reserve(wanted->patterns.size());
    for (const auto& [metric, pattern] : wanted->patterns) {
      searches.emplace_back(&series[metric], metrics::PatternSearch(pattern));
    }
  }

  void scan(std::string_view lines) {
    if (lines.empty()) return;
    const bool may_have_bars = !is_in_frame && looks_like_a_bar(lines);
    while (!lines.empty()) {
      const std::string_view part = may_have_bars ? lines.substr(0, lines.find('\n') + 1) : lines;
      lines.remove_prefix(part.size());
      search(part);
      const bool is_frame = is_in_frame || (may_have_bars && looks_like_a_bar(part));
      for (metrics::Series& found : series) found.settle(is_frame);
    }
  }

  void search(std::string_view lines) {
    for (auto& [found, search] : searches) search.feed(lines, *found);
    if (wanted->paths.empty() || documents.feed(lines, document_reader())) return;
    for (const auto& [metric, path] : wanted->paths) {
      series[metric].problem = fmt::format("a JSON document of more than {} was passed over",
                                           size_text(metrics::kLargestDocument));
    }
  }

  // Takes `bytes` up to the end of a line that a progress bar may draw over, or that it has drawn.
  void take_frame(std::string_view& bytes) {
    const auto ends_it = [&](char c) {
      return c == '\r' || c == '\b' || (is_in_frame && c == '\n');
    };
    const auto* end = std::ranges::find_if(bytes, ends_it);
    const std::string_view piece(bytes.begin(), end == bytes.end() ? end : end + 1);
    bytes.remove_prefix(piece.size());
    take(piece);
    if (ends_it(piece.back())) is_in_frame = piece.back() != '\n';
  }

  void take(std::string_view bytes) {
    while (!bytes.empty()) {
      scan(assembler.take(bytes));
      if (assembler.broke_line()) note_long_line();
    }
  }

  metrics::DocumentFinder::Receiver document_reader() {
    return [this](std::string_view text) {
      const auto is_wanted = [&](const auto& entry) {
        return metrics::may_have_path(text, entry.second);
      };
      if (std::ranges::none_of(wanted->paths, is_wanted)) return;
      const std::optional<Json> json = parse_json(text);
      if (!json) return;
      for (const auto& [metric, path] : wanted->paths)
        metrics::collect(*json, path, series[metric]);
    };
  }

  void note_long_line() {
    for (metrics::Series& found : series) {
      found.problem = fmt::format("a line of more than {} could not be read as a whole",
                                  size_text(longest_line));
    }
  }

  std::shared_ptr<const MetricPatterns::Compiled> wanted;
  std::vector<metrics::Series> series;
  size_t longest_line;
  metrics::LineAssembler assembler;
  std::vector<std::pair<metrics::Series*, metrics::PatternSearch>> searches;
  metrics::DocumentFinder documents;
  bool is_in_frame = false;  // The present line draws over the one before.
};

MetricScanner::MetricScanner(MetricPatterns patterns)
    : state_(std::make_unique<State>(std::move(patterns.compiled_))) {}

MetricScanner::MetricScanner(MetricScanner&&) noexcept = default;
MetricScanner& MetricScanner::operator=(MetricScanner&&) noexcept = default;
MetricScanner::~MetricScanner() = default;

void MetricScanner::feed(std::string_view bytes) {
  if (state_->series.empty()) return;
  if (!state_->is_in_frame && bytes.find('\r') == kNowhere && bytes.find('\b') == kNowhere)
    return state_->take(bytes);
  while (!bytes.empty()) state_->take_frame(bytes);
}

void MetricScanner::finish() {
  state_->scan(state_->assembler.finish());
  for (auto& [found, search] : state_->searches) search.finish(*found);
  state_->documents.abandon(state_->document_reader());
}

std::vector<double> MetricScanner::take_series(size_t metric) {
  return state_->series.at(metric).take();
}

const std::string& MetricScanner::problem(size_t metric) const {
  return state_->series.at(metric).problem;
}

}  // namespace muster
