// Logs with a header and rows of cells: every kind of CSV, `nvidia-smi dmon` and `dcgmi dmon`.
#include <algorithm>
#include <array>
#include <cmath>

#include <fmt/core.h>

#include "base/errors.h"
#include "base/strings.h"
#include "formats/gpu_logs/clock.h"
#include "formats/gpu_logs/fields.h"
#include "formats/gpu_logs/format.h"
#include "formats/gpu_logs/gpu_rows.h"
#include "formats/gpu_logs/number_style.h"
#include "text/csv_cells.h"

namespace muster::gpu_logs {
namespace {

using enum Quantity;
using Cells = std::vector<std::string_view>;

constexpr char kBlanks = ' ';  // As a separator, stands for any run of blanks.

// A spreadsheet that expects semicolons takes a line with commas for one cell. It may save that in
// quotes, and with empty cells after it. Other lines stay as they are.
std::string_view unwrapped(std::string_view line, std::string& storage) {
  line = line.substr(0, line.find_last_not_of(';') + 1);
  if (line.size() < 2 || !line.starts_with('"') || !line.ends_with('"')) return line;
  const std::string inside(line.substr(1, line.size() - 2));
  if (replace_all(inside, "\"\"", "").find('"') != kNowhere) return line;
  storage = replace_all(inside, "\"\"", "\"");
  return storage;
}

char separator_of(std::string_view line) {
  if (line.find(',') != kNowhere) line = line.substr(0, line.find_last_not_of(';') + 1);
  for (const char separator : {';', '\t', ','}) {
    if (line.find(separator) != std::string_view::npos) return separator;
  }
  return kBlanks;
}

void split_cells(std::string_view line, char separator, Cells& cells) {
  cells.clear();
  if (line.starts_with('#')) line.remove_prefix(1);
  if (separator == kBlanks && line.starts_with("GPU ")) line.remove_prefix(4);  // dcgmi's prefix.
  while (true) {
    while (line.starts_with(' ')) line.remove_prefix(1);
    cells.push_back(trim(csv::take_cell(line, separator).content()));
    if (line.empty()) return;
    line.remove_prefix(1);
  }
}

// A number, or what a logger writes in place of one.
bool is_figure(std::string_view cell) {
  return !cell.empty() && (is_digit(cell.front()) || cell.front() == '[' || cell == "N/A");
}

size_t count_figures(const Cells& cells) {
  return static_cast<size_t>(std::count_if(cells.begin(), cells.end(), is_figure));
}

// Stricter than is_figure(): a number with at most a unit, a time or a bus address.
bool is_plain_figure(std::string_view cell) {
  if (cell.starts_with('[')) return cell.starts_with("[N") && cell.ends_with(']');
  return is_figure(cell) && std::ranges::count_if(cell, is_letter) <= 3 &&
         cell.find_first_of("|=[(") == kNowhere;
}

// The "123 INFO started" that follows the comma in a time stamp of Python's logging.
bool is_message(std::string_view cell) {
  return !cell.empty() && is_digit(cell.front()) && !is_plain_figure(cell) && cell.find(' ') == 3;
}

bool has_name(const std::vector<Column>& columns, std::string_view prefix) {
  return std::any_of(columns.begin(), columns.end(), [&](const Column& column) {
    return replace_all(to_lower(column.name), " ", "_").starts_with(prefix);
  });
}

bool names_row(Quantity quantity) {
  return quantity == kDate || quantity == kTime || quantity == kIndex || quantity == kIdentity;
}

bool is_blank_or_statistic(std::string_view cell) {
  constexpr std::array<std::string_view, 11> kWords = {
      "", "average", "avg", "max", "maximum", "mean", "median", "min", "minimum", "sum", "total"};
  return !is_figure(cell) && std::ranges::count(kWords, to_lower(cell)) > 0;
}

class TableFormat : public Format {
 public:
  // Columns that the user has named outrank the log's headers.
  TableFormat(char separator, std::vector<Column> columns, bool is_named_by_user)
      : separator_(separator), is_named_by_user_(is_named_by_user), numbers_(separator) {
    use_columns(std::move(columns));
  }

  std::string name() const override {
    if (separator_ == kBlanks) {
      const bool is_dcgmi = has_name(columns_, "entity") || has_name(columns_, "gputl");
      return is_dcgmi ? "dcgmi dmon" : "nvidia-smi dmon";
    }
    if (has_column(columns_, kCpuSystem)) return "Muster trace";
    const auto is_rocms = [](const Column& column) {
      return rocm_smi_column(column.name).has_value();
    };
    if (std::ranges::any_of(columns_, is_rocms)) return "rocm-smi csv";
    return has_name(columns_, "gpu_usage_") ? "OpenPAI csv" : "nvidia-smi csv";
  }

  bool read(std::string_view line, Recorder& recorder) override {
    if (separator_ == ',' && columns_.size() > 1) line = unwrapped(line, line_);
    split_cells(line, separator_, cells_);
    if (std::ranges::all_of(cells_, [](auto cell) { return cell.empty(); })) return true;
    if (count_figures(cells_) == 0) return read_words(line);
    if (is_remark(line)) return false;
    // Trimming the line has taken any empty cells from its end.
    if (separator_ == '\t' && cells_.size() < columns_.size()) cells_.resize(columns_.size());
    while (cells_.size() > columns_.size() && cells_.back().empty()) cells_.pop_back();
    if (cells_.size() != columns_.size()) {
      throw Error(
          fmt::format("this row has {}, but {} names {}", count_of(std::ssize(cells_), "cell"),
                      is_named_by_user_ ? "--columns" : "the header", columns_.size()),
          is_named_by_user_ ? "name every column; '-' leaves one out"
                            : "correct or remove this line");
    }
    if (is_summary()) {
      recorder.note("rows with neither a time nor a GPU, such as averages, are left out");
    } else {
      require_one_host();
      read_row(recorder);
    }
    return true;
  }

  bool has_rows_like_times() const override { return allows_rows_like_times(columns_); }

  void set_date(double time) override {
    date_ = time;
    gpu_rows_.start_block();
  }

  void finish(Recorder& recorder) override {
    gpu_rows_.finish(recorder);
    if (const auto doubt = numbers_.doubt())
      recorder.note(*doubt + ", and others like it likewise");
  }

 private:
  void use_columns(std::vector<Column> columns) {
    columns_ = std::move(columns);
    numbered_.clear();
    has_host_ = has_gpu_ = false;
    starts_with_index_ = !is_named_by_user_ && columns_.front().name == "index" &&
                         std::ranges::count(columns_, kIndex, &Column::quantity) == 1;
    for (const Column& column : columns_) {
      if (!is_measured(column.quantity)) continue;
      if (is_of_host(column.quantity)) {
        has_host_ = true;
      } else if (column.gpu) {
        numbered_[*column.gpu] = {};
      } else {
        has_gpu_ = true;
      }
    }
  }

  // Text among the rows, such as "Epoch 3 starts" or a message from the driver.
  bool is_remark(std::string_view line) const {
    if (line.starts_with('#')) return true;
    if (separator_ == kBlanks) return !is_figure(cells_.front());
    if (cells_.size() == columns_.size()) return false;
    return !is_figure(cells_.front()) && count_figures(cells_) < 2;
  }

  // A header, the units below it, or a title.
  bool read_words(std::string_view line) {
    if (line != header_) {
      std::vector<Column> columns = columns_named(cells_);
      const bool is_lone_word = cells_.size() == 1 && columns_.size() > 1;
      if (is_lone_word || !has_figures_to_judge(columns))
        return line.starts_with('#') || to_lower(cells_.front()) == "id";
      header_ = line;
      if (!is_named_by_user_) use_columns(std::move(columns));
    }
    gpu_rows_.start_block();
    return true;
  }

  // Whether the row names no time and no GPU, in a log whose other rows all do.
  bool is_summary() {
    for (size_t i = 0; i < columns_.size(); ++i) {
      if (!names_row(columns_[i].quantity) || is_blank_or_statistic(cells_[i])) continue;
      ++named_rows_;
      return false;
    }
    if (named_rows_ < 2) has_unnamed_rows_ = true;
    return !has_unnamed_rows_;
  }

  void require_one_host() {
    const auto column = std::ranges::find(columns_, kHostName, &Column::quantity);
    if (column == columns_.end()) return;
    const std::string_view host = cells_[static_cast<size_t>(column - columns_.begin())];
    if (host_name_.empty()) host_name_ = host;
    if (host.empty() || host == host_name_) return;
    const auto is_uuid = [](std::string_view cell) { return cell.starts_with("GPU-"); };
    if (!has_host_ && !has_column(columns_, kIndex) && std::ranges::any_of(cells_, is_uuid)) return;
    require_same_host(host_name_, host);
  }

  void read_row(Recorder& recorder) {
    Reading reading;
    for (auto& [index, numbered] : numbered_) numbered = {};
    std::string_view date;
    std::string_view label;
    const auto first_index = starts_with_index_ ? parse_integer(cells_.front()) : std::nullopt;
    for (size_t i = 0; i < columns_.size(); ++i) numbers_.observe(columns_[i], cells_[i]);
    for (size_t i = first_index ? 1 : 0; i < columns_.size(); ++i) {
      const Column& column = columns_[i];
      if (column.quantity == kDate) {
        date = cells_[i];
      } else if (column.quantity == kIndex || column.quantity == kIdentity) {
        if (label.empty() || (column.quantity == kIndex && is_figure(cells_[i]))) label = cells_[i];
      } else if (column.quantity != kUnused && column.quantity != kHostName) {
        double& value = (column.gpu ? numbered_[*column.gpu] : reading)[column.quantity];
        const double parsed = value_of(column, cells_[i]);
        if (std::isnan(value) || (column.quantity == kThrottled && parsed > value)) value = parsed;
      }
    }
    double time = std::isnan(reading[kTime]) ? date_ : reading[kTime];
    if (!date.empty() && time < kDay) {
      const std::string midnight = std::string(date) + " 00:00";
      time += short_dates_.read(midnight).value_or(parse_clock(midnight).value_or(0));
    }

    if (has_gpu_) gpu_rows_.add({first_index, std::string(label), time, reading}, recorder);
    for (const auto& [index, numbered] : numbered_) recorder.add_gpu(index, time, numbered);
    if (has_host_) recorder.add_host(time, reading);
  }

  double value_of(const Column& column, std::string_view cell) {
    const std::optional<double> time =
        column.quantity == kTime ? short_dates_.read(cell) : std::nullopt;
    return time ? *time : numbers_.read(column, cell);
  }

  char separator_;
  bool is_named_by_user_;
  NumberStyle numbers_;
  ShortDates short_dates_;
  std::string header_;
  std::vector<Column> columns_;
  bool has_host_ = false;
  bool has_gpu_ = false;             // Each row is about one GPU.
  std::map<int, Reading> numbered_;  // By GPU, where each row is about several.
  bool starts_with_index_ = false;
  GpuRows gpu_rows_;
  size_t named_rows_ = 0;
  bool has_unnamed_rows_ = false;
  std::string host_name_;
  std::string line_;
  double date_ = kUnknown;
  Cells cells_;
};

}  // namespace

std::unique_ptr<Format> recognise_header(std::string_view line) {
  char separator = separator_of(line);
  // Without dmon's '#', blanks are inside one name or one sentence.
  if (separator == kBlanks && !line.starts_with('#')) separator = ',';
  std::string storage;
  if (separator == ',') line = unwrapped(line, storage);
  Cells names;
  split_cells(line, separator, names);
  if (count_figures(names) > 0) return nullptr;
  std::vector<Column> columns = columns_named(names);
  if (!has_figures_to_judge(columns) || (separator == kBlanks && !has_column(columns, kIndex)))
    return nullptr;
  return std::make_unique<TableFormat>(separator, std::move(columns), false);
}

std::unique_ptr<Format> recognise_row(std::string_view line, const std::vector<Column>& columns) {
  const char separator = columns.size() == 1 ? ',' : separator_of(line);
  std::string storage;
  if (separator == ',' && columns.size() != 1) line = unwrapped(line, storage);
  Cells cells;
  split_cells(line, separator, cells);
  const size_t figures = count_figures(cells);
  const bool is_row =
      cells.size() == columns.size() ? figures > 0 : figures >= 2 && figures * 2 >= cells.size();
  if (!is_row || line.starts_with('#')) return nullptr;
  return std::make_unique<TableFormat>(separator, columns, true);
}

RowShape shape_as_row(std::string_view line) {
  if (line.starts_with('#')) return {};
  char separator = separator_of(line);
  if (separator == kBlanks && is_plain_figure(line) && split_words(line).size() == 2 &&
      !is_digit(line.back()))
    separator = ',';  // One cell with its unit.
  std::string storage;
  if (separator == ',') line = unwrapped(line, storage);
  Cells cells;
  split_cells(line, separator, cells);
  if (std::ranges::any_of(cells, is_message)) return {};
  const auto figures = static_cast<size_t>(std::ranges::count_if(cells, is_plain_figure));
  const auto words = std::ranges::count_if(cells, [](std::string_view cell) {
    return !is_plain_figure(cell) && cell != "-" && cell != "%" && cell != "MiB" && cell != "W";
  });
  // Any sentence has blanks, so between those there must be next to nothing but figures.
  if (figures == 0 || (separator == kBlanks && words > (figures > 1 ? 1 : 0))) return {};
  return {cells.size(), figures};
}

}  // namespace muster::gpu_logs
