#include "text/csv.h"

#include <gmock/gmock.h>

#include "text/source.h"

namespace muster {
namespace {

using testing::AllOf;
using testing::EndsWith;
using testing::HasSubstr;
using testing::Not;

// Any messages, and then the table with '|' after each cell and '/' before each row of data.
std::string read(std::string text, CsvNumbers numbers = CsvNumbers::kPlain) {
  Diagnostics diagnostics;
  const std::optional<CsvTable> table = parse_csv(source_of(std::move(text)), diagnostics, numbers);
  std::string out = diagnostics.render();
  if (!table) return out;
  for (const CsvCell& cell : table->header) out += cell.text + "|";
  for (const std::vector<CsvCell>& row : table->rows) {
    out += "/";
    for (const CsvCell& cell : row) out += cell.text + "|";
  }
  return out;
}

TEST(Csv, HoweverASpreadsheetSavesATableItReadsTheSame) {
  for (const char* text : {
           "name,lr\na,0.5\nb,1.25\n",
           "name;lr\na;0,5\nb;1,25",
           "name\tlr\na\t0,5\nb\t1,25\n",
           "sep=;\nname;lr\na;0.5\nb;1.25\n",
           "\"name\";\"lr\"\n\"a\";\"0,5\"\n\"b\";\"1,25\"\n",
           "name , lr \n a, \"0.5\" \nb,\t1.25\n",
           "\nname;lr;;\n\na;0.5;;\n;;;\nb;1.25\n  \n;;;\n",
           ",name,,lr\n,a,,0.5\n,b,,1.25\n",
           "Trials,\n,\nname,lr\na,0.5\nb,1.25\n",
           "Trials\nname,lr\na,0.5\nb,1.25\n",
           "Trials, March\n\nname;lr\na;0,5\nb;1,25\n",
           "\"Best\" trials\nname,lr\na,0.5\nb,1.25\n",
           "# Exported: May 1, 2024\n# By: \"me\nname,lr\na,0.5\nb,1.25\n",
           "```csv\nname,lr\na,0.5\nb,1.25\n```\n",
       }) {
    EXPECT_EQ(read(text, CsvNumbers::kDecimalCommas), "name|lr|/a|0.5|/b|1.25|") << text;
  }
}

TEST(Csv, QuotesKeepSeparatorsLineEndsAndSpaces) {
  EXPECT_EQ(read("a,b,c\n\" x,\"\"y\"\"\n\",5\" disk,\n"), "a|b|c|/ x,\"y\"\n|5\" disk||");
}

TEST(Csv, OtherSeparatorsInCellsDoNotMislead) {
  EXPECT_EQ(read("a,b\nx;y;z,1\nu;v;w,2\n"), "a|b|/x;y;z|1|/u;v;w|2|");
  EXPECT_EQ(read("a;b\n0,1;0,02\n0,03;0,4\n"), "a|b|/0.1|0.02|/0.03|0.4|");
  EXPECT_EQ(read("gpus;lr\n\"0,1\";0.5\n"), "gpus|lr|/0,1|0.5|");
}

TEST(Csv, ReadsOneColumnAndAHeaderAlone) {
  EXPECT_EQ(read("model\na\n\nb\n"), "model|/a|/b|");
  EXPECT_EQ(read("model\n\na\nb\n"), "model|/a|/b|");
  EXPECT_EQ(read("Our models\n\nmodel\na\n"), "model|/a|");
  EXPECT_EQ(read("lr;\n0,05;\n"), "lr|/0.05|");
  EXPECT_EQ(read("flags\n-a;-b\n-c\n"), "flags|/-a;-b|/-c|");
  EXPECT_EQ(read("a;b\n"), "a|b|");
}

TEST(Csv, CellsKnowTheirPlace) {
  Diagnostics diagnostics;
  const CsvTable table = parse_csv(source_of("名;b\nx; 0,05 \n"), diagnostics).value_or(CsvTable{});
  EXPECT_EQ(text_at(table.rows.at(0).at(1).span), "0,05");
}

TEST(Csv, MistakesAndAmbiguitiesGetTheirPlaceAndTheirCause) {
  const std::vector<std::array<std::string, 3>> mistakes{
      {"\n;;\n", "in:1:1", "empty"},
      {"a,b\n1,2\n3\n", "in:3:1", "has 1 cell, but the header has 2"},
      {"a;b;c\n0,1;2\n0,2;3\n", "in:2:1", "has 2 cells, but the header has 3"},
      {"a,b\nx,0,5\n", "in:2:1", "decimal comma"},
      {"lr\n0,1\n0,2\n", "in:2:1", "decimal comma"},
      {"a,b\n1,\"x\n2,y\n", "in:2:3", "not closed"},
      {"Details,Values,\nname,lr,wd\nx,1,2\n", "in:2:1", "header must be one row"},
      {"a,a\n1,2\n", "in:1:3", "two columns are named 'a'"},
      {",a,b\n0,1,2\n", "in:1:1", "no name"},
      {",a\n0,1\n", "in:1:1", "no name"},
      {"1,2\n3,4\n", "in:1:1", "no header"},
      {"a;b\nx;1,234\n", "in:2:3", "separate thousands"},
      {"a;b\nx;256,512,128\n", "in:2:3", "thousands"},
      {"a;b\nx;1.234\ny;0,5\n", "in:3:3", "also has '1.234'"},
      {"a\tb\nx\t64,128\n", "in:2:3", "could be a list"},
      {"lr;devices\n0,01;0,1\n", "in:2:6", "could be a list"},
      {"n;lr\n1,281,167;0.5\n", "in:2:1", "thousands"},
      {"pool,n\nmean,1\nmax,2\nsum,3\n", "in:4:1", "totals"}};
  for (const auto& [text, place, cause] : mistakes) {
    EXPECT_THAT(read(text),
                AllOf(HasSubstr(place + ": error"), HasSubstr(cause), Not(EndsWith("|"))))
        << text;
  }
}

TEST(Csv, OneClearCellSettlesItsOwnColumn) {
  EXPECT_EQ(read("a;b\n1,234;0,1\n0,05;0,1,2\n"), "a|b|/1.234|0,1|/0.05|0,1,2|");
}

TEST(Csv, TheUserCanSayThatCommasAreNotDecimal) {
  EXPECT_EQ(read("a;b\n0,1;1,234\n", CsvNumbers::kDecimalPoints), "a|b|/0,1|1,234|");
}

TEST(Csv, JoinsOnlyThousandsThatCannotBeAList) {
  EXPECT_EQ(read("a;b\n1\u00A0281\u00A0167;1.281.167\n12'000;128 256\n"),
            "a|b|/1281167|1.281.167|/12000|128 256|");
  EXPECT_EQ(read("a;b;c\n\"1,281,167\";192.168.100.200;1.10.012\n"),
            "a|b|c|/1,281,167|192.168.100.200|1.10.012|");
}

TEST(Csv, KeepsEveryRowAndWarnsOfUnitsAndThousands) {
  EXPECT_EQ(read("a,n\nx,0\ny,0\nsum,0\n"), "a|n|/x|0|/y|0|/sum|0|");
  EXPECT_EQ(read("a,n\nx,1\ny,2\nsum,7\n"), "a|n|/x|1|/y|2|/sum|7|");
  EXPECT_THAT(read("a,n\n,MB\nx,1\n"), HasSubstr("units"));
  EXPECT_THAT(read("a,n\nx,\"1,234\"\n"), AllOf(HasSubstr("as text"), EndsWith("/x|1,234|")));
}

TEST(CsvField, IsQuotedWhereNeededAndNeverAFormula) {
  EXPECT_EQ(csv_field("plain text"), "plain text");
  EXPECT_EQ(csv_field("a,\"b\""), "\"a,\"\"b\"\"\"");
  EXPECT_EQ(csv_field(" a"), "\" a\"");
  EXPECT_EQ(csv_field("=SUM(1,2)"), "\"'=SUM(1,2)\"");
  EXPECT_EQ(csv_field("-1+2"), "'-1+2");
  EXPECT_EQ(csv_field("-1e-3"), "-1e-3");
}

}  // namespace
}  // namespace muster
