// Logs with a header and rows of cells: every kind of CSV, `nvidia-smi dmon` and `dcgmi dmon`.
#include <algorithm>
#include <cmath>

#include <fmt/core.h>

#include "base/errors.h"
#include "base/strings.h"
#include "formats/gpu_logs/clock.h"
#include "formats/gpu_logs/format.h"
#include "formats/gpu_logs/number_style.h"
#include "formats/gpu_logs/unnumbered_rows.h"

namespace muster::gpu_logs {
namespace {

using enum Quantity;
using Cells = std::vector<std::string_view>;

constexpr char kBlanks = ' ';  // As a separator, any run of them.

char separator_of(std::string_view line) {
  for (const char separator : {';', '\t', ','}) {
    if (line.find(separator) != std::string_view::npos) return separator;
  }
  return kBlanks;
}

void split_cells(std::string_view line, char separator, Cells& cells) {
  cells.clear();
  if (line.starts_with('#')) line.remove_prefix(1);
  if (separator == kBlanks && line.starts_with("GPU ")) line.remove_prefix(4);  // As dcgmi has it.
  while (true) {
    while (line.starts_with(' ')) line.remove_prefix(1);
    const size_t quote = line.starts_with('"') ? line.find('"', 1) : std::string_view::npos;
    const bool is_quoted = quote != std::string_view::npos;
    const size_t end = line.find(separator, is_quoted ? quote : 0);
    cells.push_back(trim(is_quoted ? line.substr(1, quote - 1) : line.substr(0, end)));
    if (end == std::string_view::npos) return;
    line.remove_prefix(end + 1);
  }
}

// A number, or what a logger writes in place of one.
bool is_figure(std::string_view cell) {
  return !cell.empty() && (is_digit(cell.front()) || cell.front() == '[' || cell == "N/A");
}

size_t count_figures(const Cells& cells) {
  return static_cast<size_t>(std::count_if(cells.begin(), cells.end(), is_figure));
}

bool has_name(const std::vector<Column>& columns, std::string_view prefix) {
  return std::any_of(columns.begin(), columns.end(), [&](const Column& column) {
    return replace_all(to_lower(column.name), " ", "_").starts_with(prefix);
  });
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
    return has_name(columns_, "gpu_usage_") ? "OpenPAI csv" : "nvidia-smi csv";
  }

  bool read(std::string_view line, Recorder& recorder) override {
    split_cells(line, separator_, cells_);
    if (std::all_of(cells_.begin(), cells_.end(), [](auto cell) { return cell.empty(); }))
      return true;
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
    read_row(recorder);
    return true;
  }

  void set_date(double time) override {
    date_ = time;
    unnumbered_.start_block();
  }

  void finish(Recorder& recorder) override {
    unnumbered_.record(recorder);
    if (const auto doubt = numbers_.doubt())
      recorder.note(*doubt + ", and others like it likewise");
  }

 private:
  void use_columns(std::vector<Column> columns) {
    columns_ = std::move(columns);
    numbered_.clear();
    has_host_ = has_gpu_ = false;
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
    unnumbered_.start_block();
    return true;
  }

  void read_row(Recorder& recorder) {
    Reading reading;
    for (auto& [index, numbered] : numbered_) numbered = {};
    std::string_view date;
    std::string_view label;
    for (size_t i = 0; i < columns_.size(); ++i) numbers_.observe(columns_[i], cells_[i]);
    for (size_t i = 0; i < columns_.size(); ++i) {
      const Column& column = columns_[i];
      if (column.quantity == kDate) {
        date = cells_[i];
      } else if (column.quantity == kIndex || column.quantity == kIdentity) {
        if (label.empty() || (column.quantity == kIndex && is_figure(cells_[i]))) label = cells_[i];
      } else if (column.quantity != kUnused) {
        double& value = (column.gpu ? numbered_[*column.gpu] : reading)[column.quantity];
        const double parsed = value_of(column, cells_[i]);
        if (std::isnan(value) || (column.quantity == kThrottled && parsed > value)) value = parsed;
      }
    }
    double time = std::isnan(reading[kTime]) ? date_ : reading[kTime];
    if (!date.empty() && time < 24 * 3600) {
      const std::string midnight = std::string(date) + " 00:00";
      time += short_dates_.read(midnight).value_or(parse_clock(midnight).value_or(0));
    }

    if (has_gpu_ && label.empty()) unnumbered_.add(time, reading);
    if (has_gpu_ && !label.empty()) recorder.add_gpu(index_of(label, recorder), time, reading);
    for (const auto& [index, numbered] : numbered_) recorder.add_gpu(index, time, numbered);
    if (has_host_) recorder.add_host(time, reading);
  }

  double value_of(const Column& column, std::string_view cell) {
    const std::optional<double> time =
        column.quantity == kTime ? short_dates_.read(cell) : std::nullopt;
    return time ? *time : numbers_.read(column, cell);
  }

  int index_of(std::string_view label, Recorder& recorder) {
    // A table that has been through pandas may say 1.0.
    const bool has_zero = label.ends_with(".0") || label.ends_with(",0");
    const auto number = parse_integer(label.substr(0, label.size() - (has_zero ? 2 : 0)));
    if (number && *number >= 0 && *number <= kLastGpuIndex) return static_cast<int>(*number);
    if (const auto found = identities_.find(label); found != identities_.end())
      return found->second;
    const auto index = static_cast<int>(identities_.size());
    if (index > kLastGpuIndex) {
      throw Error(fmt::format("the log names over {} different GPUs", kLastGpuIndex + 1),
                  "name the columns with --columns, where '-' leaves one out");
    }
    recorder.note("the log has no index column, so its GPUs are numbered as they first appear");
    identities_.emplace(label, index);
    return index;
  }

  char separator_;
  bool is_named_by_user_;
  NumberStyle numbers_;
  ShortDates short_dates_;
  std::string header_;
  std::vector<Column> columns_;
  bool has_host_ = false;
  bool has_gpu_ = false;             // Each row is about one GPU.
  std::map<int, Reading> numbered_;  // Or about all of these.
  std::map<std::string, int, std::less<>> identities_;
  UnnumberedRows unnumbered_;
  double date_ = kUnknown;
  Cells cells_;
};

}  // namespace

std::unique_ptr<Format> recognise_header(std::string_view line) {
  char separator = separator_of(line);
  // Without dmon's '#', blanks are inside one name or one sentence.
  if (separator == kBlanks && !line.starts_with('#')) separator = ',';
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
  Cells cells;
  split_cells(line, separator, cells);
  const size_t figures = count_figures(cells);
  const bool is_row =
      cells.size() == columns.size() ? figures > 0 : figures >= 2 && figures * 2 >= cells.size();
  if (!is_row || line.starts_with('#')) return nullptr;
  if (columns.empty()) {
    throw Error(fmt::format("this row has {}, but no header above it says which is utilisation "
                            "or memory",
                            count_of(std::ssize(cells), "column")),
                "name them in order, as in --columns timestamp,utilization.gpu,memory.used; '-' "
                "leaves one out");
  }
  return std::make_unique<TableFormat>(separator, columns, true);
}

}  // namespace muster::gpu_logs
