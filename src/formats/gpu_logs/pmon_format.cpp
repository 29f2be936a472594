// `nvidia-smi pmon`. In each round, a card has a row for each process, or else one of dashes:
//
//   # gpu     pid   type     sm    mem     fb    command
//       0    4000      C     48     20    900    python
//       0    4001      G      -      -     12    Xorg
//       1       -      -      -      -      -    -
#include <algorithm>
#include <array>
#include <cmath>
#include <deque>
#include <span>
#include <utility>

#include <fmt/core.h>

#include "base/errors.h"
#include "base/strings.h"
#include "formats/gpu_logs/fields.h"
#include "formats/gpu_logs/format.h"

namespace muster::gpu_logs {
namespace {

using enum Quantity;

constexpr std::string_view kPmonSeparators = " \t,";
constexpr size_t kMostProcessesOfCard = 4096;
constexpr int64_t kNoProcess = -1;

// The figures that add up over a card's processes.
struct Summand {
  const char* heading;
  Quantity quantity;
  double limit;
};

constexpr std::array<Summand, 3> kSummands = {
    {{"sm", kUtil, 100}, {"mem", kMemoryBusy, 100}, {"fb", kMemoryUsed, 1e19}}};

struct ProcessRow {
  int gpu = 0;
  int64_t pid = kNoProcess;
  double time = kUnknown;
  bool computes = false;
  std::array<double, kSummands.size()> figures{};  // NaN for a dash, and without the column.
};

bool lists(std::span<const ProcessRow> rows, int64_t pid) {
  return std::ranges::find(rows, pid, &ProcessRow::pid) != rows.end();
}

// Which columns there are, and in what order, depends on the driver and on `-s` and `-o`.
class PmonHeader {
 public:
  static std::optional<PmonHeader> parse(std::string_view line) {
    if (is_digit(line.front())) return std::nullopt;
    PmonHeader header;
    for (const std::string_view word : split_words(line, " \t,#"))
      header.names_.push_back(to_lower(word));
    const bool is_pmon = header.has("gpu") && header.has("pid") && header.has("type") &&
                         (header.has("sm") || header.has("fb"));
    return is_pmon ? std::optional(std::move(header)) : std::nullopt;
  }

  bool has(std::string_view name) const { return std::ranges::count(names_, name) > 0; }

  // A command may have any number of words, or none.
  bool fits(const Words& words) const {
    return words.size() + (has("command") ? 1 : 0) >= names_.size();
  }

  ProcessRow parse_row(const Words& words) const {
    const std::optional<int> gpu = fits(words) ? parse_gpu_index(cell(words, "gpu")) : std::nullopt;
    if (!gpu) refuse_row();
    const std::string_view pid = cell(words, "pid");
    const std::string_view type = cell(words, "type");
    ProcessRow row{.gpu = *gpu, .pid = parse_integer(pid).value_or(kNoProcess)};
    if ((row.pid < 0 && pid != "-") || is_digit(type.front())) refuse_row();
    row.computes = row.pid != kNoProcess && type.find_first_of("CM") != kNowhere;
    row.time = time_in(words);
    for (size_t i = 0; i < kSummands.size(); ++i) {
      // As an amount, since the driver may credit a process with over 100%.
      const Column column{.name = kSummands[i].heading, .quantity = kMemoryUsed};
      row.figures[i] = parse_field(column, cell(words, column.name));
    }
    return row;
  }

 private:
  [[noreturn]] static void refuse_row() {
    throw Error("this row does not fit pmon's header above it", "correct or remove this line");
  }

  // Empty without that column. Columns after the command are counted from the right.
  std::string_view cell(const Words& words, std::string_view name) const {
    const auto column = std::ranges::find(names_, name);
    if (column == names_.end()) return {};
    if (std::find(names_.begin(), column, "command") != column)
      return *(words.end() - (names_.end() - column));
    return *(words.begin() + (column - names_.begin()));
  }

  double time_in(const Words& words) const {
    if (!has("time")) return kUnknown;
    const std::string text = fmt::format("{} {}", cell(words, "date"), cell(words, "time"));
    return parse_field({.name = "Time", .quantity = kTime}, text);
  }

  std::vector<std::string> names_;
};

// The sums of each round. They are held back, since only the whole log shows what a dash means:
// that a process did nothing, or that the driver never measures processes.
class PmonSums {
 public:
  void add(std::span<const ProcessRow> rows, const PmonHeader& header) {
    Sum& sum = sums_.emplace_back(Sum{.gpu = rows.front().gpu, .time = rows.front().time});
    Card& card = cards_[sum.gpu];
    sum.programs = static_cast<double>(std::ranges::count(rows, true, &ProcessRow::computes));
    card.has_programs |= sum.programs > 0;
    for (size_t i = 0; i < kSummands.size(); ++i) {
      if (!header.has(kSummands[i].heading)) sum.figures[i] = kUnknown;
    }
    for (const ProcessRow& row : rows) {
      if (row.pid == kNoProcess) continue;
      card.has_processes = true;
      for (size_t i = 0; i < kSummands.size(); ++i) {
        const bool is_dash = std::isnan(row.figures[i]);
        if (!is_dash) is_measured_[i] = card.is_measured[i] = true;
        // A process may well do nothing, but it always holds some memory.
        if (!is_dash || kSummands[i].quantity == kMemoryUsed) sum.figures[i] += row.figures[i];
      }
    }
    has_sm_ |= header.has("sm");
  }

  void record(Recorder& recorder) {
    for (; !sums_.empty(); sums_.pop_front())
      recorder.add_gpu(sums_.front().gpu, sums_.front().time, reading_of(sums_.front()));
    if (!cards_.empty()) explain_dashes(recorder);
  }

 private:
  struct Sum {
    int gpu = 0;
    double time = kUnknown;
    double programs = 0;
    std::array<double, kSummands.size()> figures{};
  };
  struct Card {
    bool has_processes = false;
    bool has_programs = false;
    std::array<bool, kSummands.size()> is_measured{};
  };

  Reading reading_of(const Sum& sum) const {
    Reading reading;
    reading[kPrograms] = sum.programs;
    for (size_t i = 0; i < kSummands.size(); ++i) {
      if (is_measured_[i] || !cards_.at(sum.gpu).has_processes)
        reading[kSummands[i].quantity] = std::min(sum.figures[i], kSummands[i].limit);
    }
    return reading;
  }

  void explain_dashes(Recorder& recorder) const {
    if (std::ranges::none_of(cards_, [](const auto& card) { return card.second.has_processes; }))
      recorder.note("pmon lists no process at all; in a container it may not see them");
    for (const auto& [index, card] : cards_) {
      if (!has_sm_ || !card.has_programs || card.is_measured.front()) continue;
      recorder.note(
          is_measured_.front()
              ? fmt::format("GPU {}'s processes only have '-' for sm, which is read as idle; a "
                            "card under MIG looks the same",
                            index)
              : "every process has '-' for sm: they were idle, or the driver does not measure "
                "them");
    }
  }

  std::deque<Sum> sums_;
  std::map<int, Card> cards_;
  std::array<bool, kSummands.size()> is_measured_{};  // For any process on any card.
  bool has_sm_ = false;
};

class PmonFormat : public Format {
 public:
  std::string name() const override { return "nvidia-smi pmon"; }

  bool read(std::string_view line, Recorder& recorder) override {
    if (std::optional<PmonHeader> header = PmonHeader::parse(line)) {
      use_header(std::move(*header));
      return true;
    }
    const Words words = split_words(line, kPmonSeparators);
    if (!is_digit(line.front())) return std::ranges::count(words, "C/G") > 0;  // The units.
    ProcessRow row = header_.parse_row(words);
    if (std::isnan(row.time)) row.time = date_;
    if (!round_.empty() && starts_round(row)) {
      if (row.gpu == round_.front().gpu && !header_.has("time")) split_handover(row, recorder);
      end_round();
    }
    round_.push_back(row);
    is_after_header_ = false;
    return true;
  }

  bool claims(std::string_view line) const override {
    if (!header_.has("time") || !is_digit(line.front())) return false;
    return header_.fits(split_words(line, kPmonSeparators));
  }

  void set_date(double time) override {
    end_round();
    date_ = time;
  }

  // The sum of a round that has lost a process would be too low.
  void lose_last_line() override {
    if (!round_.empty() && round_.size() < last_rounds_[round_.front().gpu].size()) round_.clear();
  }

  void finish(Recorder& recorder) override {
    end_round();
    sums_.record(recorder);
  }

 private:
  void use_header(PmonHeader header) {
    const auto differs = [&](const Summand& summand) {
      return header.has(summand.heading) != header_.has(summand.heading);
    };
    if (std::ranges::any_of(kSummands, differs)) end_round();
    header_ = std::move(header);
    is_after_header_ = true;
  }

  bool starts_round(const ProcessRow& row) {
    const ProcessRow& last = round_.back();
    if (row.gpu != last.gpu || row.pid == kNoProcess || last.pid == kNoProcess) return true;
    if (round_.size() >= kMostProcessesOfCard || lists(round_, row.pid)) return true;
    const double step = std::abs(row.time - last.time);
    if (step > 1) return true;
    // A header, or the turn of a second, may also come in the middle of a round.
    const bool is_break = header_.has("time") ? step > 0 : is_after_header_;
    return is_break && !lists(last_rounds_[row.gpu], row.pid);
  }

  // With one card and no times, a round ends only when a process comes again. So the last round of
  // one job and the first of the next look like one round of both, until `next` lacks the old job.
  void split_handover(const ProcessRow& next, Recorder& recorder) {
    if (last_rounds_.size() != 1 || is_after_header_) return;
    const std::vector<ProcessRow>& before = last_rounds_.begin()->second;
    const auto is_old = [&](const ProcessRow& row) { return lists(before, row.pid); };
    const auto first_new = std::ranges::find(round_, next.pid, &ProcessRow::pid);
    if (first_new == round_.begin() || first_new == round_.end() ||
        !std::all_of(round_.begin(), first_new, is_old) ||
        std::any_of(first_new, round_.end(), is_old))
      return;
    sums_.add({round_.begin(), first_new}, header_);
    round_.erase(round_.begin(), first_new);
    recorder.note(
        "the log has no times, so a process that first appears as another ends is taken to follow "
        "it; pmon -o DT would tell");
  }

  void end_round() {
    if (round_.empty()) return;
    sums_.add(round_, header_);
    const int gpu = round_.front().gpu;
    last_rounds_[gpu] = std::exchange(round_, {});
  }

  PmonHeader header_;
  bool is_after_header_ = false;
  double date_ = kUnknown;
  std::vector<ProcessRow> round_;                       // One card's rows in the round so far.
  std::map<int, std::vector<ProcessRow>> last_rounds_;  // By GPU.
  PmonSums sums_;
};

}  // namespace

std::unique_ptr<Format> recognise_pmon(std::string_view line) {
  return PmonHeader::parse(line) ? std::make_unique<PmonFormat>() : nullptr;
}

}  // namespace muster::gpu_logs
