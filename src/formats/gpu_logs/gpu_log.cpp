#include "formats/gpu_logs/gpu_log.h"

#include <utility>

#include <fmt/core.h>

#include "base/errors.h"
#include "base/strings.h"
#include "base/unicode.h"
#include "formats/gpu_logs/date_lines.h"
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
  return !is_letter(line.back()) && !is_one_of(line.back(), "%])}|+\"");
}

constexpr std::string_view kKnownFormats =
    "it reads nvidia-smi's CSV, table, dmon and pmon, dcgmi dmon, gpustat, rocm-smi, OpenPAI's "
    "CSV, "
    "W&B's JSON and its own traces";

// Watches the lines that no format has taken for signs of a table, which --columns could explain.
class UnknownLines {
 public:
  struct Row {
    size_t line = 0;
    size_t cells = 0;
  };

  void add(std::string_view line, size_t number) {
    const RowShape shape = shape_as_row(line);
    ++lines_;
    if (shape.cells == 0) return;
    ++rows_;
    if (shape.cells == std::exchange(last_cells_, shape.cells)) ++even_rows_;
    if (!first_full_row_ && shape.figures >= 2 && shape.figures * 2 >= shape.cells)
      first_full_row_ = {number, shape.cells};
  }

  // A table may have a header or a date for each row, but its rows are alike.
  bool is_table() const { return rows_ * 3 >= lines_ && rows_ > 0 && even_rows_ * 2 + 1 >= rows_; }

  // The first row that is mostly figures, if the lines are a table.
  std::optional<Row> headless_row() const { return is_table() ? first_full_row_ : std::nullopt; }

 private:
  size_t lines_ = 0;
  size_t rows_ = 0;
  size_t even_rows_ = 0;  // With as many cells as the row before.
  size_t last_cells_ = 0;
  std::optional<Row> first_full_row_;
};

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
    if (format_ && damage_) format_->lose_last_line();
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
    } catch (const UsageError&) {
      throw;  // It names a line of its own.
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
      if (!format_) return read_before_format(line);
      pass_date();
    }
    return format_->read(line, recorder_);
  }

  bool read_before_format(std::string_view line) {
    if (!columns_.empty() && recognise_header(line)) return true;
    unknown_.add(line, lines_.number());
    return line.starts_with("+--");
  }

  // A log that starts with "10:00:05,12" above its header shows that such lines are times.
  bool is_date_line(std::string_view line) {
    if (format_ && format_->claims(line)) return false;
    const bool resembles_row = DateLines::resembles_row(line);
    if (resembles_row && !has_times_like_rows_ && expects_rows_like_times()) return false;
    if (!dates_.read(line)) return false;
    has_times_like_rows_ |= resembles_row;
    if (format_) pass_date();
    if (!format_ && resembles_row) times_like_rows_.add(line, lines_.number());
    return true;
  }

  bool expects_rows_like_times() const {
    return format_ ? format_->has_rows_like_times() : allows_rows_like_times(columns_);
  }

  void pass_date() {
    format_->set_host(dates_.host());
    format_->set_date(dates_.time());
  }

  std::unique_ptr<Format> recognise(std::string_view line) const {
    if (!columns_.empty()) return recognise_row(line, columns_);
    for (const auto recogniser : {recognise_boxed_table, recognise_json, recognise_pmon,
                                  recognise_gpustat, recognise_rocm_smi}) {
      if (std::unique_ptr<Format> format = recogniser(line)) return format;
    }
    std::unique_ptr<Format> table = recognise_header(line);
    if (table) refuse_rows_without_header(unknown_);
    return table;
  }

  void refuse_rows_without_header(const UnknownLines& lines) const {
    const std::optional<UnknownLines::Row> row = lines.headless_row();
    if (!row) return;
    throw UsageError(
        fmt::format("{}:{}: this row has {}, but no header above it says which is utilisation or "
                    "memory",
                    path_, row->line, count_of(static_cast<int64_t>(row->cells), "column")),
        "name them in order, as in --columns timestamp,utilization.gpu,memory.used; '-' leaves "
        "one out");
  }

  [[noreturn]] void refuse_empty_log() const {
    if (damage_) throw UsageError(*damage_);
    // Among much other text, a word such as "Utilization" was no header after all.
    const bool is_known = format_ && !format_->name().empty() && foreign_lines_ <= 2;
    if (is_known || lines_.number() == 0) {
      throw UsageError(fmt::format("{}: the log has no samples", path_),
                       "was the logger stopped before it had written any?");
    }
    const std::string message = fmt::format("{}:1: this is not a log that Muster knows", path_);
    if (!columns_.empty())
      throw UsageError(message, "--columns is only for logs with a sample on each row");
    if (!format_) refuse_rows_without_header(unknown_);
    if (foreign_lines_ <= 1) refuse_rows_without_header(times_like_rows_);
    std::string hint(kKnownFormats);
    if (!format_ && unknown_.is_table()) hint += "; other CSV needs --columns";
    throw UsageError(message, hint);
  }

  std::string path_;
  LineReader lines_;
  Recorder recorder_;
  std::vector<Column> columns_;
  std::unique_ptr<Format> format_;
  DateLines dates_;
  bool has_times_like_rows_ = false;
  UnknownLines unknown_, times_like_rows_;  // Both only before the format is known.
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
