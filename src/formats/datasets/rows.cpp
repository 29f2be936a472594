#include "formats/datasets/rows.h"

#include <algorithm>
#include <set>

#include "base/strings.h"
#include "text/yaml.h"

namespace muster::datasets {
namespace {

using File = std::shared_ptr<const SourceFile>;

constexpr const char* kColumnsHint =
    "the columns are dataset, size and max_per_gpu, and if you like sample_weight and capped";

const std::vector<std::string>& column_names() {
  static const std::vector<std::string> names{"dataset", "size", "max_per_gpu", "sample_weight",
                                              "capped"};
  return names;
}

// "Max per GPU (images)" gives "maxpergpu".
std::string bare(std::string_view heading) {
  std::string text = to_lower(heading.substr(0, heading.find_first_of("([")));
  std::erase_if(text, [](char c) { return !is_letter(c) && !is_digit(c); });
  return text;
}

std::optional<Column> column_called(std::string_view heading) {
  // Includes the names that UniHCP's planner has for two of the columns.
  static const std::map<std::string, Column> columns{{"dataset", Column::kDataset},
                                                     {"size", Column::kSize},
                                                     {"datasetsize", Column::kSize},
                                                     {"maxpergpu", Column::kMaxPerGpu},
                                                     {"maximgspergpu", Column::kMaxPerGpu},
                                                     {"sampleweight", Column::kSampleWeight},
                                                     {"capped", Column::kCapped}};
  const auto found = columns.find(bare(heading));
  return found == columns.end() ? std::nullopt : std::optional(found->second);
}

// Such columns are ignored, so that a plan which was exported as CSV can be planned again.
bool is_output_column(std::string_view heading) {
  static const std::set<std::string> names{"gpus",       "pergpu", "batch",
                                           "lossweight", "epochs", "firstrank"};
  return names.contains(bare(heading));
}

// The column of each heading, where it has one. Nothing if a column is missing or given twice.
std::optional<std::vector<std::optional<Column>>> match_headings(
    const std::vector<CsvCell>& headings, const SourceSpan& place, Diagnostics& diagnostics) {
  const bool has_dataset = std::ranges::any_of(
      headings, [](const CsvCell& cell) { return column_called(cell.text) == Column::kDataset; });
  std::vector<std::optional<Column>> columns;
  for (const CsvCell& heading : headings) {
    const bool is_name = !has_dataset && bare(heading.text) == "name";
    const std::optional<Column> column = is_name ? Column::kDataset : column_called(heading.text);
    if (column && std::ranges::count(columns, column) > 0) {
      diagnostics.error(heading.span, "'{}' is given twice", name_of(*column))
          .hint("remove one of the two");
      return std::nullopt;
    }
    if (!column && !is_output_column(heading.text)) {
      diagnostics.warning(heading.span, "'{}' means nothing to the planner", heading.text)
          .hint(suggest(to_lower(heading.text), column_names()));
    }
    columns.push_back(column);
  }
  for (const Column needed : {Column::kDataset, Column::kSize, Column::kMaxPerGpu}) {
    if (std::ranges::count(columns, needed) > 0) continue;
    diagnostics.error(place, "'{}' is missing", name_of(needed)).hint(kColumnsHint);
    return std::nullopt;
  }
  return columns;
}

Row row_of(const std::vector<std::optional<Column>>& columns, const std::vector<CsvCell>& cells) {
  Row row;
  for (size_t i = 0; i < columns.size(); ++i) {
    if (columns[i]) row[*columns[i]] = {std::string(trim(cells[i].text)), cells[i].span};
  }
  return row;
}

std::optional<Rows> read_csv(const File& file, Diagnostics& diagnostics) {
  const std::optional<CsvTable> table = parse_csv(file, diagnostics, CsvNumbers::kAsTyped);
  if (!table) return std::nullopt;
  const auto columns = match_headings(table->header, table->header.front().span, diagnostics);
  if (!columns) return std::nullopt;

  Rows result{.points_may_group = table->separator == ';'};
  for (const std::vector<CsvCell>& cells : table->rows)
    result.rows.push_back(row_of(*columns, cells));
  return result;
}

// `name` is the key that the dataset stands under, if it does.
std::optional<Row> read_yaml_row(const yaml::Node* name, const yaml::Node& node,
                                 Diagnostics& diagnostics) {
  const SourceSpan& place = name != nullptr ? name->span : node.span;
  if (!node.is_map()) {
    diagnostics.error(place, "this does not describe a dataset")
        .hint("write each as in: coco: {size: 118287, max_per_gpu: 16}");
    return std::nullopt;
  }
  std::vector<CsvCell> headings;
  std::vector<CsvCell> cells;
  if (name != nullptr) {
    headings.push_back({name_of(Column::kDataset), name->span});
    cells.push_back({name->text, name->span});
  }
  for (const auto& [key, value] : node.entries) {
    if (value.is_blank() && parse_number(key.text)) {
      diagnostics.error(key.span, "a comma has cut '{}' off the number before it", key.text)
          .hint("write numbers without thousands separators, and with a decimal point");
      return std::nullopt;
    }
    if (!value.is_scalar() && column_called(key.text)) {
      diagnostics.error(value.span, "'{}' takes a single value", key.text);
      return std::nullopt;
    }
    const bool is_null = !value.quoted && (value.text == "null" || value.text == "~");
    headings.push_back({key.text, key.span});
    cells.push_back({is_null ? "" : value.text, value.span});
  }
  const auto columns = match_headings(headings, place, diagnostics);
  return columns ? std::optional(row_of(*columns, cells)) : std::nullopt;
}

std::optional<Rows> read_yaml(const File& file, Diagnostics& diagnostics) {
  const std::optional<yaml::Node> root = yaml::parse(file, diagnostics);
  if (!root) return std::nullopt;
  const bool is_wrapped =
      root->entries.size() == 1 && bare(root->entries[0].key.text) == "datasets";
  const yaml::Node& all = is_wrapped ? root->entries[0].value : *root;
  Rows result;
  const auto add = [&](const yaml::Node* name, const yaml::Node& node) {
    if (auto row = read_yaml_row(name, node, diagnostics)) result.rows.push_back(std::move(*row));
  };
  for (const yaml::Node& item : all.items) add(nullptr, item);
  for (const yaml::Entry& entry : all.entries) add(&entry.key, entry.value);
  if (all.is_scalar() && !all.is_blank()) add(nullptr, all);
  return result;
}

bool is_yaml(const File& file) {
  const std::string name = to_lower(file->name);
  if (name.ends_with(".yaml") || name.ends_with(".yml")) return true;
  Diagnostics ignored;
  const std::optional<yaml::Node> root = yaml::parse(file, ignored);
  // A title such as "Datasets:" makes a table read as a map, but not as one of maps.
  return root && (root->is_list() || std::ranges::any_of(root->entries, [](const auto& entry) {
                    return !entry.value.is_scalar();
                  }));
}

}  // namespace

const std::string& name_of(Column column) { return column_names()[static_cast<size_t>(column)]; }

bool names_totals(std::string_view name) {
  static const std::set<std::string> labels{"total",       "totals",         "grandtotal", "sum",
                                            "sumtotal",    "overall",        "summe",      "gesamt",
                                            "gesamtsumme", "gesamtergebnis", "insgesamt",  "totale",
                                            "totaal",      "somme",          "suma"};
  return labels.contains(bare(name));
}

std::optional<Rows> read_rows(const File& file, Diagnostics& diagnostics) {
  return is_yaml(file) ? read_yaml(file, diagnostics) : read_csv(file, diagnostics);
}

}  // namespace muster::datasets
