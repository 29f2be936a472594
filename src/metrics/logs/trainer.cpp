#include "metrics/logs/trainer.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "base/strings.h"
#include "metrics/logs/line_parser.h"

namespace muster::logs {
namespace {

constexpr std::string_view kHistoryKey = "\"log_history\"";
constexpr size_t kLargestEntry = 1 << 20;
// After training, Trainer still logs its evaluations but no longer prints them.
constexpr size_t kEntriesCompared = 32;
constexpr double kLargestStep = 1e15;

std::optional<double> number_called(const Row& row, std::string_view name) {
  const auto field = std::ranges::find(row, name, &Field::name);
  return field != row.end() ? field->number : std::nullopt;
}

// Transformers 5 prints four digits. Transformers 4 prints all, but for two decimals of the epoch.
bool rounds_to(const Field& printed, double exact) {
  const double shown = printed.number.value_or(NAN);
  if (shown == exact || (std::isnan(shown) && std::isnan(exact))) return true;
  const double digit = std::pow(10, std::floor(std::log10(std::abs(exact))) - 3);
  return std::abs(shown - exact) <= 0.501 * std::max(digit, printed.name == "epoch" ? 0.01 : 0);
}

bool is_printed_form(const Row& printed, const Row& exact) {
  return std::ranges::all_of(printed, [&](const Field& field) {
    const auto number = number_called(exact, field.name);
    return number && rounds_to(field, *number);
  });
}

bool has_runtime(const Row& row) {
  return std::ranges::any_of(row,
                             [](const Field& field) { return field.name.ends_with("_runtime"); });
}

bool ends_training(const Row& row) { return number_called(row, "train_runtime").has_value(); }

// Takes a value up to its comma, without its quotes or NumPy's "np.float64(...)".
std::string_view take_value(std::string_view& text) {
  std::string_view value = text.substr(0, text.find(", '"));
  text.remove_prefix(std::min(value.size() + 2, text.size()));
  if (value.starts_with("np.") && value.ends_with(')')) value.remove_prefix(value.find('(') + 1);
  if (value.starts_with('\'')) value.remove_prefix(1);
  if (value.ends_with('\'') || value.ends_with(')')) value.remove_suffix(1);
  return value;
}

}  // namespace

void TrainerState::feed(std::string_view bytes, ScalarSink& sink) {
  for (const char byte : bytes) {
    if (phase_ == Phase::kHistory) take_byte(byte, sink);
    if (phase_ != Phase::kBefore) continue;
    if (text_.size() == kHistoryKey.size()) text_.erase(0, 1);
    text_ += byte;
    if (text_ == kHistoryKey) phase_ = Phase::kHistory;
  }
}

void TrainerState::take_byte(char byte, ScalarSink& sink) {
  if (depth_ == 0) {
    if (byte == ']') phase_ = Phase::kAfter;
    if (byte != '{') return;
    text_.clear();
  }
  if (text_.size() < kLargestEntry) text_ += byte;
  if (is_in_string_) {
    is_in_string_ = is_escaped_ || byte != '"';
    is_escaped_ = !is_escaped_ && byte == '\\';
    return;
  }
  is_in_string_ = byte == '"';
  if (byte == '{') ++depth_;
  if (byte == '}' && --depth_ == 0) take_entry(sink);
}

void TrainerState::take_entry(ScalarSink& sink) {
  std::optional<Row> row = json_row(text_);
  if (!row) return sink.damaged("has a broken entry in its log_history");
  const Place place = place_of(*row);
  add_row(*row, place, sink);
  const double epoch = number_called(*row, "epoch").value_or(0);
  if (place.axis == Axis::kStep && epoch > 0 && place.x >= 1 && place.x < kLargestStep) {
    steps_per_epoch_ = place.x / epoch;
    stride_ = std::gcd(stride_, static_cast<int64_t>(place.x));
  }
  has_trained_ = has_trained_ && !number_called(*row, "loss");
  if (!has_trained_) last_to_print_ = *row;
  has_trained_ |= ends_training(*row);
  latest_.push_back(std::move(*row));
  if (latest_.size() > kEntriesCompared) latest_.pop_front();
}

void TrainerState::finish(LogEnd end, ScalarSink& sink) {
  if (end == LogEnd::kWhole && phase_ != Phase::kAfter) sink.damaged("has no whole log_history");
}

bool TrainerState::ends_with(const Row& printed) const {
  return std::ranges::any_of(latest_,
                             [&](const Row& row) { return is_printed_form(printed, row); });
}

bool TrainerState::was_last_to_print(const Row& printed) const {
  return is_printed_form(printed, last_to_print_);
}

std::optional<double> TrainerState::step_at(double epoch) const {
  if (stride_ == 0) return std::nullopt;
  const double step = epoch * steps_per_epoch_;
  const auto stride = static_cast<double>(stride_);
  const double usual = std::round(step / stride) * stride;
  return rounds_to({"epoch", epoch}, usual / steps_per_epoch_) ? usual : std::round(step);
}

std::optional<Row> printed_row(std::string_view line) {
  line = trim(line);
  const size_t open = line.find("{'");
  // Only a progress bar may stand before it, where stderr goes to the same file.
  if (open == kNowhere || !line.ends_with('}') ||
      (open > 0 && !trim(line.substr(0, open)).ends_with(']'))) {
    return std::nullopt;
  }
  Row row;
  for (std::string_view text = line.substr(open + 1, line.size() - open - 2); !text.empty();) {
    const size_t colon = text.find("': ");
    if (colon == kNowhere || colon == 0 || !text.starts_with('\'')) return std::nullopt;
    const std::string_view name = text.substr(1, colon - 1);
    text.remove_prefix(colon + 3);
    if (const auto number = parse_number(take_value(text)))
      row.push_back({std::string(name), number});
  }
  const bool is_logged =
      has_runtime(row) || (place_of(row).axis != Axis::kOrder && names_a_metric(row));
  return is_logged ? std::optional(std::move(row)) : std::nullopt;
}

class PrintedDicts::Parser : public LineParser {
 public:
  Parser(const TrainerState& state, Part part) : state_(state), part_(part) {}

  void flush(ScalarSink& sink) {
    if (!std::exchange(is_held_, false)) return;
    Place place = place_of(latest_);
    const auto step = place.axis == Axis::kEpoch ? state_.step_at(place.x) : std::nullopt;
    if (step) place = {Axis::kStep, *step};
    add_row(latest_, place, sink);
  }

  bool has_met_state = false;
  bool has_rows = false;
  bool is_outdated = false;

 private:
  void take_line(std::string_view line, ScalarSink& sink) override {
    std::optional<Row> row = printed_row(line);
    if (!row) return;
    has_rows = true;
    if (part_ != Part::kAll && !is_after_state(*row)) return;
    // As after `print(trainer.evaluate())`.
    const bool is_again = has_runtime(latest_) && is_printed_form(latest_, *row);
    is_outdated |= is_again && !is_held_;
    if (!is_again) flush(sink);
    latest_ = std::move(*row);
    is_held_ = true;
  }

  bool is_after_state(const Row& row) {
    const double epoch = number_called(row, "epoch").value_or(epoch_);
    if (!has_met_state) {
      has_met_state = state_.was_last_to_print(row);
    } else if (part_ == Part::kRestOfTraining) {
      is_past_training_ |=
          epoch < epoch_ || (has_trained_ && (number_called(row, "loss") || ends_training(row)));
    }
    epoch_ = epoch;
    has_trained_ = has_met_state && (has_trained_ || ends_training(row));
    return has_met_state && !is_past_training_ && !state_.ends_with(row);
  }

  bool is_whole(std::string_view /*line*/, LogEnd /*end*/) const override { return true; }
  bool is_strict() const override { return false; }

  const TrainerState& state_;
  Part part_;
  double epoch_ = 0;
  bool has_trained_ = false;
  bool is_past_training_ = false;
  Row latest_;
  bool is_held_ = false;
};

PrintedDicts::PrintedDicts(const TrainerState& state, Part part)
    : parser_(std::make_unique<Parser>(state, part)) {}
PrintedDicts::~PrintedDicts() = default;

LogParser& PrintedDicts::parser() { return *parser_; }
void PrintedDicts::flush(ScalarSink& sink) { parser_->flush(sink); }
bool PrintedDicts::has_met_state() const { return parser_->has_met_state; }
bool PrintedDicts::contradicts_state() const { return parser_->has_rows && !has_met_state(); }
bool PrintedDicts::is_outdated() const { return parser_->is_outdated; }

StateMatch match_state(std::string_view state, std::string_view output) {
  NoSink nowhere;
  TrainerState saved;
  saved.feed(state, nowhere);
  if (!saved.is_whole() || saved.is_empty()) return StateMatch::kEmpty;
  PrintedDicts printed(saved, PrintedDicts::Part::kAfterState);
  printed.parser().feed(output, nowhere);
  if (printed.has_met_state()) return StateMatch::kPrinted;
  return printed.contradicts_state() ? StateMatch::kContradicted : StateMatch::kNothingPrinted;
}

}  // namespace muster::logs
