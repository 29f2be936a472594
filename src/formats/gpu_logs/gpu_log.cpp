#include "formats/gpu_logs/gpu_log.h"

#include <fmt/core.h>

#include "base/errors.h"
#include "base/strings.h"
#include "base/unicode.h"
#include "formats/gpu_logs/clock.h"
#include "formats/gpu_logs/format.h"
#include "formats/gpu_logs/line_reader.h"

namespace muster {
namespace {

using namespace gpu_logs;

std::vector<Column> parse_columns_flag(std::string_view text, Recorder& recorder) {
  std::vector<std::string_view> names = split(text, ',');
  for (std::string_view& name : names) name = trim(name);
  std::vector<Column> columns = columns_named(names);
  if (!has_figures_to_judge(columns)) {
    throw UsageError("--columns names neither utilization.gpu nor memory.used",
                     "use the names of nvidia-smi --query-gpu, with commas between them");
  }
  std::vector<std::string> unused;
  for (const Column& column : columns) {
    if (column.quantity == Quantity::kUnused && column.name.size() > 1)
      unused.push_back(printable(column.name));
  }
  if (!unused.empty()) recorder.note("of --columns, these are not used: " + join(unused, ", "));
  return columns;
}

// Without a line end, "25" may be what is left of "25073", unless a unit or a bracket follows.
bool may_be_cut(std::string_view line) {
  return !is_letter(line.back()) && !is_one_of(line.back(), "%]}|+\"");
}

class LogParser {
 public:
  LogParser(const std::string& path, const std::optional<std::string>& columns)
      : path_(path), lines_(path) {
    if (columns) columns_ = parse_columns_flag(*columns, recorder_);
  }

  GpuLog parse() && {
    while (const std::optional<std::string_view> line = lines_.next()) {
      if (const std::string_view text = trim(*line); !text.empty()) take(text);
    }
    if (format_) format_->finish(recorder_);
    if (recorder_.is_empty()) refuse_empty_log();
    if (damage_) recorder_.note(damage_note_);
    if (foreign_lines_ > 0) {
      recorder_.note(fmt::format("passed over {} of other text, from line {}",
                                 count_of(foreign_lines_, "line"), first_foreign_line_));
    }
    return std::move(recorder_).finish(format_->name());
  }

 private:
  // A damaged row is forgiven if it is the last, since the logger may have been killed there.
  void take(std::string_view line) {
    if (damage_) throw UsageError(*damage_);
    try {
      if (format_ && lines_.lacks_line_end() && may_be_cut(line))
        throw Error("the only row is cut off", "if it is whole, add a line end");
      if (!read(line) && foreign_lines_++ == 0) first_foreign_line_ = lines_.number();
    } catch (const Error& error) {
      damage_.emplace(fmt::format("{}:{}: {}", path_, lines_.number(), error.what()), error.hint());
      damage_note_ = fmt::format("line {}, the last, is left out: {}", lines_.number(),
                                 lines_.lacks_line_end() ? "it is cut off" : error.what());
    }
  }

  bool read(std::string_view line) {
    if (is_date_line(line) || (!format_ && line == "[")) return true;  // "[" opens a JSON list.
    if (!format_) {
      format_ = recognise(line);
      if (!format_) return line.starts_with("+--") || (!columns_.empty() && recognise_header(line));
      format_->set_date(date_);
    }
    return format_->read(line, recorder_);
  }

  bool is_date_line(std::string_view line) {
    // A row of `dmon -o DT` starts with a date too, but its cells stand far apart.
    if (is_digit(line.front()) && line.find("  ") != std::string_view::npos) return false;
    const std::optional<double> date = parse_date_line(line);
    if (!date) return false;
    date_ = *date;
    if (format_) format_->set_date(date_);
    return true;
  }

  std::unique_ptr<Format> recognise(std::string_view line) const {
    if (columns_.empty()) {
      for (const auto recogniser : {recognise_boxed_table, recognise_wandb, recognise_header}) {
        if (std::unique_ptr<Format> format = recogniser(line)) return format;
      }
    }
    return recognise_row(line, columns_);
  }

  [[noreturn]] void refuse_empty_log() const {
    if (damage_) throw UsageError(*damage_);
    if (format_ || lines_.number() == 0) {
      throw UsageError(fmt::format("{}: the log has no samples", path_),
                       "was the logger stopped before it had written any?");
    }
    throw UsageError(fmt::format("{}:1: this is not a log that Muster knows", path_),
                     columns_.empty()
                         ? "it reads nvidia-smi's CSV, table and dmon, dcgmi dmon, "
                           "OpenPAI's CSV, W&B's JSON and its own traces; other CSV needs --columns"
                         : "--columns is only for logs with a sample on each row");
  }

  std::string path_;
  LineReader lines_;
  Recorder recorder_;
  std::vector<Column> columns_;
  std::unique_ptr<Format> format_;
  double date_ = kUnknown;
  std::optional<UsageError> damage_;
  std::string damage_note_;
  int64_t foreign_lines_ = 0;
  size_t first_foreign_line_ = 0;
};

}  // namespace

GpuLog read_gpu_log(const std::string& path, const std::optional<std::string>& columns) {
  return LogParser(path, columns).parse();
}

}  // namespace muster
