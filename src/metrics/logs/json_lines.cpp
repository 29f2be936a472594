// JSON objects: one on each line, in a file or among a task's output, or one that is a whole file.

#include <algorithm>

#include "base/strings.h"
#include "metrics/logs/line_parser.h"
#include "metrics/logs/parsers.h"
#include "metrics/logs/rows.h"

namespace muster::logs {
namespace {

class JsonLinesParser : public LineParser {
 protected:
  virtual bool counts(const Row& /*row*/) const { return true; }

 private:
  void take_line(std::string_view line, ScalarSink& sink) override {
    if (const auto row = json_row(line)) {
      if (counts(*row)) add_row(*row, place_of(*row), sink);
    } else if (trim(line).starts_with("{\"")) {
      note_bad_line("broken JSON", sink);
    }
  }

  bool is_whole(std::string_view line, LogEnd /*end*/) const override {
    return !line.starts_with('{') || line.ends_with('}');
  }
};

// Programs also print their settings and their data as JSON.
class PrintedJsonParser : public JsonLinesParser {
 private:
  bool counts(const Row& row) const override {
    const auto is_number = [](const Field& field) { return field.number.has_value(); };
    const bool has_counter = place_of(row).axis != Axis::kOrder;
    const bool has_only_numbers = std::ranges::all_of(row, is_number);
    if (has_only_numbers && place_of(row).axis == Axis::kStep) return true;
    return (has_counter || has_only_numbers) && names_a_metric(row);
  }

  bool is_strict() const override { return false; }
};

class JsonDocumentParser : public LogParser {
 public:
  void feed(std::string_view bytes, ScalarSink& /*sink*/) override {
    constexpr size_t kLargest = 1 << 20;
    text_.append(bytes.substr(0, kLargest - text_.size()));
  }

  void finish(LogEnd end, ScalarSink& sink) override {
    if (const auto row = json_row(text_.substr(std::min(text_.find('{'), text_.size())))) {
      add_row(*row, place_of(*row), sink);
    } else if (end == LogEnd::kWhole) {
      sink.damaged("is not one JSON object of up to 1 MiB");
    }
  }

 private:
  std::string text_;
};

}  // namespace

std::unique_ptr<LogParser> json_document_parser() { return std::make_unique<JsonDocumentParser>(); }
std::unique_ptr<LogParser> json_lines_parser() { return std::make_unique<JsonLinesParser>(); }
std::unique_ptr<LogParser> printed_json_parser() { return std::make_unique<PrintedJsonParser>(); }

}  // namespace muster::logs
