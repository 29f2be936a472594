#include "metrics/logs/formats.h"

#include <algorithm>

#include <fmt/core.h>

#include "base/strings.h"
#include "metrics/logs/parsers.h"
#include "metrics/logs/table_rows.h"
#include "text/encoding.h"
#include "text/regex.h"

namespace muster::logs {
namespace {

constexpr size_t kRowsJudged = 100;
constexpr double kLargestEpoch = 1e7;  // A greater one is a time in seconds.
constexpr std::string_view kMlflowMetrics = "/metrics/";

std::string_view file_name(std::string_view path) { return path.substr(path.rfind('/') + 1); }
std::string_view folder_of(std::string_view path) {
  const size_t slash = path.rfind('/');
  return path.substr(0, slash == kNowhere ? 0 : slash);
}

bool has_extension(std::string_view name, std::initializer_list<std::string_view> extensions) {
  const size_t dot = name.rfind('.');
  return dot != kNowhere && std::ranges::count(extensions, to_lower(name.substr(dot + 1))) > 0;
}

// Where "/metrics/" follows a run's id of 32 hexadecimal digits.
size_t end_of_mlflow_run(std::string_view path) {
  constexpr size_t kIdLength = 32;
  for (size_t at = path.find(kMlflowMetrics); at != kNowhere;
       at = path.find(kMlflowMetrics, at + 1)) {
    const std::string_view id = file_name(path.substr(0, at));
    if (id.size() == kIdLength && id.find_first_not_of("0123456789abcdef") == kNowhere) return at;
  }
  return kNowhere;
}

bool is_named_like_data(std::string_view path) {
  static const Regex names(
      R"((?i)(?:^|[_.-])(?:pred(?:iction)?s?|data(?:set)?|samples?|submission|generations?|labels|annotations)[_.-])");
  return names.search(file_name(path)).has_value();
}

struct Head {
  Format format = Format::kTable;
  std::vector<Row> rows;
};

Head rows_in(std::string_view text) {
  if (text.starts_with(kUtf8Mark)) text.remove_prefix(kUtf8Mark.size());
  Head head;
  if (trim(text).starts_with('{') || text.find("\n{\"") != kNowhere)
    head.format = Format::kJsonLines;
  TableRows table;
  for (const std::string_view line : split(text, '\n')) {
    auto row = head.format == Format::kTable ? table.take(line).row : json_row(line);
    if (row && head.rows.size() < kRowsJudged) head.rows.push_back(std::move(*row));
  }
  return head;
}

// What tells a row of a log from its neighbours: its counters, its columns and its split.
std::string identity_of(const Row& row) {
  const bool is_long_form = std::ranges::count(row, "value", &Field::name) > 0;
  std::string identity;
  for (const Field& field : row) {
    const bool counts = is_counter(field.name) || to_lower(field.name).starts_with("batch");
    const bool names = is_long_form || is_split(field.name);
    identity += fmt::format("{}={}{},", field.name, counts ? field.number.value_or(0) : 0,
                            names ? field.text : "");
  }
  return identity;
}

// Data has a row for each sample, and so rows alike at one step.
bool has_one_row_for_each_step(const std::vector<Row>& rows) {
  return std::ranges::adjacent_find(rows, {}, identity_of) == rows.end();
}

bool is_of_a_sample(const Row& row) {
  static const Regex names(
      "(?i)^(?:id|uid|idx|sample|text|question|prompt|answer|input|label|target|prediction)$");
  return std::ranges::any_of(
      row, [](const Field& field) { return names.search(field.name).has_value(); });
}

bool is_log(std::string_view path, const Head& head) {
  const auto is_counted = [](const Row& row) {
    const Place place = place_of(row);
    return place.axis == Axis::kStep || (place.axis == Axis::kEpoch && place.x < kLargestEpoch);
  };
  const bool has_counter = std::ranges::any_of(head.rows, is_counted);
  if (is_named_like_a_log(path) && has_counter) return true;
  if (is_named_like_data(path) || std::ranges::any_of(head.rows, is_of_a_sample) ||
      std::ranges::none_of(head.rows, names_a_metric))
    return false;
  if (has_counter) return has_one_row_for_each_step(head.rows);
  const auto has_only_numbers = [](const Row& row) {
    return std::ranges::all_of(row, [](const Field& field) { return field.number.has_value(); });
  };
  // A table without a counter may have a row for each fold, unless it is Keras' history.
  const bool is_in_order =
      head.format == Format::kJsonLines || file_name(path).find("history") != kNowhere;
  return is_in_order && is_named_like_a_log(path) &&
         std::ranges::all_of(head.rows, has_only_numbers);
}

}  // namespace

std::optional<Format> likely_format(std::string_view path) {
  const std::string_view name = file_name(path);
  if (end_of_mlflow_run(path) != kNowhere) return Format::kMlflowFile;
  if (name.find("tfevents") != kNowhere && !name.ends_with(".profile-empty"))
    return Format::kTensorBoard;
  if (name.ends_with(".wandb")) return Format::kWandb;
  if (name == "trainer_state.json") return Format::kTrainer;
  if (name == "all_results.json") return Format::kJsonDocument;
  if (has_extension(name, {"db", "sqlite", "sqlite3"})) return Format::kMlflowDatabase;
  if (has_extension(name, {"csv", "tsv", "jsonl", "ndjson", "json", "log", "txt"}))
    return Format::kTable;
  return std::nullopt;
}

bool is_named_like_a_log(std::string_view path) {
  static const Regex names(
      R"((?i)(?:^|[_.-])(?:metrics?|logs?|history|scalars|progress)(?:[_.\d-]|$))");
  return names.search(file_name(path)) && !is_named_like_data(path);
}

std::optional<Format> format_of(std::string_view path, std::string_view head, bool is_vouched_for) {
  const std::optional<Format> likely = likely_format(path);
  if (likely && likely != Format::kTable) return likely;
  if (!likely && !is_vouched_for) return std::nullopt;
  if (is_vouched_for && trim(head.substr(0, head.find('\n'))).ends_with('{'))
    return Format::kJsonDocument;
  const Head rows = rows_in(head);
  return is_vouched_for || is_log(path, rows) ? std::optional(rows.format) : std::nullopt;
}

std::unique_ptr<LogParser> parser_for(Format format, std::string_view path) {
  switch (format) {
    case Format::kMlflowFile:
      return mlflow_parser(replace_all(
          std::string(path.substr(end_of_mlflow_run(path) + kMlflowMetrics.size())), "%2F", "/"));
    case Format::kWandb: return wandb_parser();
    case Format::kTable: return table_parser();
    case Format::kJsonLines: return json_lines_parser();
    case Format::kJsonDocument: return json_document_parser();
    case Format::kTensorBoard: return tensorboard_parser();
    case Format::kPrintedJson: return printed_json_parser();
    case Format::kMlflowDatabase:
    case Format::kTrainer: break;
  }
  return nullptr;
}

std::string run_of(Format format, std::string_view path) {
  const std::string_view folder = folder_of(path);
  if (format == Format::kMlflowFile) return std::string(path.substr(0, end_of_mlflow_run(path)));
  if (format == Format::kTensorBoard) return std::string(folder);
  if (format != Format::kTrainer) return std::string(path.substr(0, path.rfind('.')));
  const bool is_checkpoint = file_name(folder).find("checkpoint-") != kNowhere;
  return std::string(is_checkpoint ? folder_of(folder) : folder);
}

std::string_view remedy_for(Format format, std::string_view path) {
  if (format == Format::kTrainer || format == Format::kJsonDocument)
    return R"(TrainingArguments(output_dir=os.environ["MUSTER_DIR"]))";
  if (format == Format::kWandb) return R"(wandb.init(dir=os.environ["MUSTER_DIR"]))";
  if (format == Format::kMlflowFile || format == Format::kMlflowDatabase)
    return R"(mlflow.set_tag("muster.dir", os.environ["MUSTER_DIR"]))";
  if (path.find("/version_") != kNowhere) {
    return R"(Trainer(default_root_dir=os.environ["MUSTER_DIR"]), or that as the logger's save_dir)";
  }
  if (format == Format::kTensorBoard) return R"(SummaryWriter(os.environ["MUSTER_DIR"]))";
  if (file_name(path) == "results.csv" && path.find("runs/") != kNowhere)
    return R"(model.train(project=os.environ["MUSTER_DIR"]))";
  return R"(path = os.path.join(os.environ["MUSTER_DIR"], name))";
}

}  // namespace muster::logs
