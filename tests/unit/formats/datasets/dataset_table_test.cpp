#include "formats/datasets/dataset_table.h"

#include <gmock/gmock.h>

#include "text/source.h"

namespace muster::datasets {
namespace {

using testing::AllOf;
using testing::HasSubstr;

constexpr const char* kClean = "coco 118063 16 0.5; lip 1281167 29 2000; ";

// The datasets in brief, after any messages.
std::string read(const std::string& text) {
  Diagnostics diagnostics;
  const std::vector<batchplan::Dataset> table = read_table(source_of(text), diagnostics);
  std::string result = diagnostics.render();
  if (diagnostics.has_errors()) return result;
  for (const batchplan::Dataset& dataset : table) {
    result += fmt::format("{} {} {} {}{}; ", dataset.name, dataset.size, dataset.max_per_gpu,
                          dataset.sample_weight,
                          dataset.capped.has_value() ? fmt::format(" {}", *dataset.capped) : "");
  }
  return result;
}

std::string read_row(const std::string& row) {
  return read("dataset,size,max_per_gpu,sample_weight\na,10,1,1\n" + row + "\n");
}

TEST(DatasetTable, ReadsWhatSpreadsheetsSave) {
  for (const char* text : {
           "dataset,size,max_per_gpu,sample_weight\ncoco,118063,16,0.5\nlip,1281167,29,2000\n",
           "Dataset;SIZE;Max per GPU;Sample-Weight\ncoco;118063;16;0,5\nlip;1281167;29;2000\n",
           "Datasets:\n\nname\tsize (images)\tmaxPerGpu\tsample_weight\n"
           "coco\t118_063\t16.0\t5e-1\n\nlip\t1_281_167\t29\t2_000\n",
           "sample_weight,max_imgs_per_gpu,dataset_size,dataset\n"
           "\"0,5\",16,118 063,coco\n2000,29,\"1,281,167\",lip\n",
           "dataset;size;max_per_gpu;sample_weight\ncoco;118'063;16;0,5\nlip;1.281.167;29;2000\n",
           "dataset;size;max_per_gpu;sample_weight\ncoco;118.063;16;0,5\nlip;1.281.167;29;2.000\n",
           "dataset;size;max_per_gpu;sample_weight\ncoco;118,063;16;0.5\nlip;1,281,167;29;2,000\n",
           "dataset;size;max_per_gpu;sample_weight\n"
           "coco;118\u00A0063;16;0,5\nlip;1\u00A0281\u00A0167;29;2\u202F000\n",
       }) {
    EXPECT_EQ(read(text), kClean) << text;
  }
}

TEST(DatasetTable, ReadsYamlAsAListOrAMap) {
  for (const char* text : {
           "- {dataset: coco, size: 118_063, max_per_gpu: 16, sample_weight: 0.5}\n"
           "- {name: lip, size: 1281167, max_per_gpu: 29, sample_weight: 2000}\n",
           "datasets:\n  coco: {size: 118063, max_per_gpu: 16, sample_weight: .5}\n"
           "  lip:\n    size: 1,281,167\n    max_per_gpu: 29\n    sample_weight: 2e3\n",
       }) {
    EXPECT_EQ(read(text), kClean) << text;
  }
}

TEST(DatasetTable, TheWeightAndTheCapAreOptional) {
  EXPECT_EQ(read("dataset,size,max_per_gpu,capped\na,1,2,Yes\nb,3,4,FALSE\nc,5,6,\n"),
            "a 1 2 1 true; b 3 4 1 false; c 5 6 1; ");
}

TEST(DatasetTable, AMistakeNamesItsRow) {
  const std::vector<std::pair<std::string, std::string>> cases{
      {"a,5,1,1", "'a' is listed twice"},
      {",5,1,1", "has no name"},
      {"b,0,1,1", "the size of 'b' is '0', but must be above zero"},
      {"b,5,-1,1", "the max_per_gpu of 'b' is '-1'"},
      {"b,5,1,0", "the sample_weight of 'b' is '0'"},
      {"b,,1,1", "the size of 'b' is empty"},
      {"b,5.5,1,1", "not a whole number"},
      {"b,118k,1,1", "not a number"},
      {"b,5,1,nan", "not a number"},
      {"b,1e13,1,1", "too large"},
      {"b,90.000,1,1", "write 90000 or 90"},
      {"b,118.063,1,1", "write 118063 or 118.063"},
      {"b,\"90,000\",1,1", "could have decimals or a thousands separator"},
      {"b,5,1,\"2,000\"", "write 2000 or 2"},
  };
  for (const auto& [row, message] : cases) {
    EXPECT_THAT(read_row(row), AllOf(HasSubstr("in:3:"), HasSubstr("error"), HasSubstr(message)));
  }
}

TEST(DatasetTable, AmongSemicolonsAMarkBeforeThreeDigitsNeedsEvidence) {
  const std::string header = "dataset;size;max_per_gpu;sample_weight\n";
  EXPECT_THAT(read(header + "a;90,000;4;0,5\n"), HasSubstr("the size of 'a' is '90,000', which"));
  EXPECT_THAT(read(header + "a;9;4;2.000\n"), HasSubstr("write 2000 or 2"));
  EXPECT_EQ(read(header + "a;9;4;2.000\nb;9;4;0.5\n"), "a 9 4 2; b 9 4 0.5; ");
  EXPECT_EQ(read(header + "a;9;4;1,125\nb;9;4;0,5\n"), "a 9 4 1.125; b 9 4 0.5; ");
}

TEST(DatasetTable, ACountThatCannotHaveDecimalsSettlesTheOthers) {
  EXPECT_EQ(read_row("b,\"118,063\",1,1\nc,\"90,000\",1,1"),
            "a 10 1 1; b 118063 1 1; c 90000 1 1; ");
  EXPECT_THAT(read_row("b,\"118,063\",1,\"1,125\""), HasSubstr("write 1125 or 1.125"));
}

TEST(DatasetTable, TotalsWithThousandsAreNoDataset) {
  EXPECT_THAT(read_row("b,\"1,281,167\",2,1\nTotal,\"1,281,177\",9,9"),
              AllOf(HasSubstr("totals"), testing::EndsWith("b 1281167 2 1; ")));
}

TEST(DatasetTable, ACommaCannotCutANumberInYaml) {
  EXPECT_THAT(read("a: {size: 118,063, max_per_gpu: 4}\n"), HasSubstr("error: a comma has cut"));
}

TEST(DatasetTable, AMisspeltOrMissingColumnIsReported) {
  EXPECT_THAT(read("dataset,size,max_per_gpu,sample_wieght\na,1,2,3\n"),
              HasSubstr("did you mean 'sample_weight'?"));
  EXPECT_THAT(read("dataset,size\na,1\n"), HasSubstr("error: 'max_per_gpu' is missing"));
  EXPECT_THAT(read("dataset,size,Size,max_per_gpu\na,1,2,3\n"), HasSubstr("'size' is given twice"));
  EXPECT_THAT(read("dataset,size,max_per_gpu\n"), HasSubstr("no datasets"));
}

}  // namespace
}  // namespace muster::datasets
