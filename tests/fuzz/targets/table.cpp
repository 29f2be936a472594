// CSV files, and the tables of datasets in CSV or YAML.
#include "formats/datasets/dataset_table.h"
#include "fuzz/harness.h"
#include "text/csv.h"
#include "text/encoding.h"

namespace muster::fuzz {

void try_input(std::string_view input) {
  const auto file = decode_source("table", std::string(input));
  Diagnostics of_csv;
  const std::optional<CsvTable> table = parse_csv(file, of_csv);
  check(of_csv);
  require(table.has_value() != of_csv.has_errors(), "there is a table or a mistake");
  if (table) {
    for (const auto& row : table->rows)
      require(row.size() == table->header.size(), "a row is as long as the header");
  }

  Diagnostics diagnostics;
  const auto datasets = datasets::read_table(file, diagnostics);
  diagnostics.throw_if_errors();
  check(diagnostics);
  require(!datasets.empty(), "a table has datasets");
  for (const batchplan::Dataset& dataset : datasets) {
    require(dataset.size >= 1 && dataset.size <= batchplan::kLargestSize &&
                dataset.max_per_gpu >= 1 && dataset.max_per_gpu <= batchplan::kLargestPerGpu &&
                dataset.sample_weight > 0,
            "a dataset is within the planner's limits");
  }
}

}  // namespace muster::fuzz
