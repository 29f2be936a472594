#include "view/progress/board.h"

#include <algorithm>
#include <array>

#include <fmt/core.h>

#include "base/strings.h"
#include "base/unicode.h"
#include "view/text/table.h"

namespace muster {
namespace {

// How much a cell says. The most detail that fits is chosen.
constexpr int kStateOnly = 0;
constexpr int kWithMetric = 1;
constexpr int kWithTime = 2;

constexpr size_t kNarrowestLabel = 16;
constexpr int kRunning = 0, kFailed = 1, kUnderWay = 2, kFinished = 3, kWaiting = 4;

// A file's name speaks for itself, and its folder is mostly the same in every row.
std::string row_label(const Params& params) {
  std::vector<std::string> words;
  for (const Param& param : params.all()) {
    Params one;
    one.add(param);
    const std::string word = param.form == Param::Form::kFile
                                 ? printable(param.text.substr(param.text.rfind('/') + 1))
                                 : std::string(trim(label_of("", one)));
    if (!word.empty()) words.push_back(word);
  }
  return join(words, " ");
}

std::string without_names(const std::string& label) {
  std::vector<std::string> values;
  for (const std::string_view word : split(label, ' '))
    values.emplace_back(word.substr(word.find('=') + 1));
  return join(values, " ");
}

size_t widest_line(const std::string& text) {
  size_t widest = 0;
  for (const std::string_view line : split(text, '\n'))
    widest = std::max(widest, display_width(line));
  return widest;
}

}  // namespace

Board::Board(const std::vector<std::string>& steps, std::vector<std::string> experiment_params)
    : experiment_params_(std::move(experiment_params)) {
  for (const std::string& step : steps) columns_.push_back({step});
}

Board::Place Board::place_of(const std::string& step, const Params& params,
                             const std::vector<MetricSpec>& metrics) {
  auto column = std::ranges::find(columns_, step, &Column::step);
  if (column == columns_.end()) column = columns_.insert(column, {step});
  if (column->metric.empty() && !metrics.empty() && !metrics.front().is_wildcard()) {
    column->is_guessed = metrics.front().logged == metrics.front().name && !metrics.front().goal;
    column->metric = metrics.front().name;
    column->goal = metrics.front().goal;
    if (!column->goal) column->goal = known_goal(column->metric, metrics.front().unit);
  }
  Params shared;
  for (const Param& param : params.all()) {
    if (std::ranges::count(experiment_params_, param.root()) > 0) shared.add(param);
  }
  const auto [row, is_new] = rows_.try_emplace(digest(shared.packed()), labels_.size());
  if (is_new) labels_.push_back(row_label(shared));
  if (column->tallies.size() <= row->second) column->tallies.resize(row->second + 1);
  return {row->second, static_cast<uint32_t>(column - columns_.begin())};
}

void Board::count(Place place, State state, int by) {
  Tally& tally = columns_[place.step].tallies[place.row];
  tally.tasks += by;
  tally.running += state == State::kRunning ? by : 0;
  tally.failed += state == State::kFailed ? by : 0;
  tally.succeeded += has_succeeded(state) ? by : 0;
  tally.ended += has_ended(state) ? by : 0;
  if (by > 0) tally.last = state;
  if (tally.running == 0) since_.erase(place);
}

void Board::measure(Place place, const std::vector<MetricValue>& metrics) {
  Column& column = columns_[place.step];
  // Of all that a step logs, the first is shown. It changes once the validation scores come.
  const bool is_free = column.metric.empty() || column.is_guessed;
  if (is_free && !metrics.empty() && metrics.front().name != column.metric &&
      (column.metric.empty() ||
       std::ranges::count(metrics, column.metric, &MetricValue::name) > 0)) {
    column.metric = metrics.front().name;
    column.goal = known_goal(column.metric);
    column.is_guessed = true;
    for (Tally& tally : column.tallies)
      std::tie(tally.has_metric, tally.best) = std::pair(false, NAN);
  }
  const auto metric = std::ranges::find(metrics, column.metric, &MetricValue::name);
  if (metric == metrics.end()) return;
  Tally& tally = column.tallies[place.row];
  // One running task shows its series. Otherwise it is the tasks' results that are compared.
  const bool is_series = tally.tasks == 1 && tally.running == 1;
  const double best = is_series ? metric->best : metric->value;
  tally.latest = static_cast<float>(is_series ? metric->latest : metric->value);
  if (column.goal && (tally.tasks == 1 || is_better(best, tally.best, *column.goal)))
    tally.best = static_cast<float>(best);
  tally.has_metric = true;
}

const Board::Tally& Board::tally_at(Place place) const {
  static const Tally none;
  const std::vector<Tally>& tallies = columns_[place.step].tallies;
  return place.row < tallies.size() ? tallies[place.row] : none;
}

int Board::urgency_of(uint32_t row) const {
  Tally sum;
  for (uint32_t step = 0; step < columns_.size(); ++step) {
    const Tally& tally = tally_at({row, step});
    sum = {sum.tasks + tally.tasks, sum.running + tally.running, sum.failed + tally.failed, 0,
           sum.ended + tally.ended};
  }
  if (sum.running > 0) return kRunning;
  if (sum.failed > 0) return kFailed;
  if (sum.ended == 0) return kWaiting;
  return sum.ended < sum.tasks ? kUnderWay : kFinished;
}

std::vector<uint32_t> Board::choose_rows(size_t count) const {
  std::array<std::deque<uint32_t>, kWaiting + 1> by_urgency;
  for (uint32_t row = 0; row < labels_.size(); ++row) {
    const int urgency = urgency_of(row);
    std::deque<uint32_t>& rows = by_urgency[urgency];
    rows.push_back(row);
    if (rows.size() <= count) continue;
    urgency == kFinished || urgency == kUnderWay ? rows.pop_front() : rows.pop_back();
  }
  std::vector<uint32_t> chosen;
  for (int urgency = kRunning; urgency <= kWaiting; ++urgency) {
    std::deque<uint32_t>& rows = by_urgency[urgency];
    if (urgency == kFinished || urgency == kUnderWay) std::ranges::reverse(rows);
    for (size_t i = 0; i < rows.size() && chosen.size() < count; ++i) chosen.push_back(rows[i]);
  }
  std::ranges::sort(chosen);
  return chosen;
}

std::string Board::cell_text(Place place, Timestamp now, int detail) const {
  const Tally& tally = tally_at(place);
  if (tally.tasks == 0) return "";
  const bool shows_metric = detail >= kWithMetric && tally.has_metric;
  std::string text;
  if (tally.tasks > 1) {
    text = fmt::format("{}{}/{}", tally.running > 0 ? "> " : "", tally.succeeded, tally.tasks);
    if (tally.failed > 0) text += fmt::format(" {}x", tally.failed);
  } else if (tally.running > 0) {
    const auto since = since_.find(place);
    const bool shows_time = since != since_.end() && (detail >= kWithTime || !shows_metric);
    text = shows_time ? "> " + whole_seconds(now - since->second) : ">";
  } else {
    text = tally.last == State::kPending ? "." : name_of(tally.last);
  }
  if (!shows_metric || (tally.tasks == 1 && tally.running == 0 && tally.succeeded == 0))
    return text;
  text += fmt::format(" {:.3g}", tally.latest);
  if ((tally.tasks > 1 || tally.running > 0) && columns_[place.step].goal)
    text += fmt::format(" ({:.3g})", tally.best);
  return text;
}

std::string Board::table(const std::vector<uint32_t>& rows, Timestamp now, const Layout& layout,
                         const Style& style) const {
  const int detail = layout.detail;
  const size_t first_step = layout.first_step;
  Table table;
  const bool has_metrics =
      std::ranges::any_of(columns_, [](const Column& column) { return !column.metric.empty(); });
  table.add_column(has_metrics && detail >= kWithMetric ? "latest (best)" : "");
  for (size_t step = first_step; step < columns_.size(); ++step) {
    const Column& column = columns_[step];
    const bool names_metric = detail >= kWithMetric && !column.metric.empty();
    table.add_column(names_metric ? fmt::format("{}: {}", column.step, column.metric) : column.step,
                     Table::Align::kWhole);
  }
  for (const uint32_t row : rows) {
    const std::string label = layout.names_params ? labels_[row] : without_names(labels_[row]);
    std::vector<Cell> cells = {ellipsize(label.empty() ? "(all)" : label, layout.label_width)};
    for (auto step = static_cast<uint32_t>(first_step); step < columns_.size(); ++step) {
      const Tally& tally = tally_at({row, step});
      const Ink ink = tally.failed > 0            ? Ink::kRed
                      : tally.running > 0         ? Ink::kCyan
                      : tally.ended == 0          ? Ink::kDim
                      : tally.ended < tally.tasks ? Ink::kPlain
                                                  : ink_of(tally.last);
      cells.emplace_back(cell_text({row, step}, now, detail), ink);
    }
    const auto is_filled = [](const Cell& cell) { return !cell.text.empty(); };
    if (std::any_of(cells.begin() + 1, cells.end(), is_filled)) table.add_row(std::move(cells));
  }
  return table.render(style);
}

// To make room, give up the parameters' names, then the times, then the first steps if they are
// over, then the metrics, and then the first steps in any case.
std::optional<Board::Layout> Board::choose_layout(const std::vector<uint32_t>& rows, Timestamp now,
                                                  size_t width) const {
  const auto fits = [&](const Layout& layout) {
    return widest_line(table(rows, now, layout, Style())) <= width;
  };
  const auto is_over = [&](size_t step) {
    return std::ranges::all_of(rows, [&](uint32_t row) {
      const Tally& tally = tally_at({row, static_cast<uint32_t>(step)});
      return tally.succeeded == tally.tasks;
    });
  };
  Layout layout{.detail = kWithTime, .label_width = kNarrowestLabel};
  while (!fits(layout)) {
    const bool has_more_steps = layout.first_step + 1 < columns_.size();
    if (layout.detail < kWithTime && has_more_steps &&
        (layout.detail == kStateOnly || is_over(layout.first_step))) {
      ++layout.first_step;
    } else if (--layout.detail < kStateOnly) {
      return std::nullopt;
    }
  }
  layout.label_width = SIZE_MAX;  // The table cuts labels no more than it must.
  layout.names_params = true;
  layout.names_params = fits(layout);
  return layout;
}

std::string Board::render(size_t most_lines, Timestamp now, const Style& style) const {
  if (most_lines < 3 || labels_.empty()) return "";
  const bool all_fit = labels_.size() < most_lines;
  const std::vector<uint32_t> rows = choose_rows(all_fit ? labels_.size() : most_lines - 2);
  const auto layout = choose_layout(rows, now, style.width);
  if (!layout) return "";
  std::string text = table(rows, now, *layout, style);
  if (all_fit) return text;
  const int64_t hidden = std::ssize(labels_) - std::ssize(rows);
  return text +
         style.paint(Ink::kDim,
                     ellipsize("and " + count_of(hidden, "more experiment"), style.width)) +
         "\n";
}

}  // namespace muster
