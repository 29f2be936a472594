#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "base/strings.h"
#include "places/described/described.h"
#include "places/described/descriptions.h"
#include "places/described/gridengine.h"

namespace muster::described {
namespace {

using testing::HasSubstr;

TEST(Catalogue, TheManualShowsTheBuiltInDescription) {
  EXPECT_EQ(replace_all(block_in_manual("gridengine"), "\n    ", "\n"),
            "clusters:\n  gridengine:\n" + std::string(gridengine_yaml()));
}

TEST(Catalogue, ADescriptionKeepsWhatItsAmendedBaseSays) {
  const Description big = description_in(R"(clusters:
  gridengine: {longest_time: 2h}
  big: {like: gridengine, ask: {gpus: false}, history: false}
)",
                                         "big");
  EXPECT_EQ(big.longest_time, std::chrono::hours(2));
  EXPECT_TRUE(big.ask.contains("cpus"));
  EXPECT_FALSE(big.ask.contains("gpus"));
  EXPECT_TRUE(big.history.command.empty());
}

TEST(Catalogue, AMistakeIsToldWithItsLineAndAHint) {
  const std::vector<std::array<std::string, 3>> cases = {
      {"a: {like: gridengin}", "no cluster 'gridengin'", "did you mean 'gridengine'"},
      {"gridengine: {sumbit: {}}", "unknown setting 'sumbit'", "did you mean 'submit'"},
      {"gridengine: {ask: {cpus: '-n {{cpu}}'}}", "'cpu' is not known", "did you mean 'cpus'"},
      {"gridengine: {list: {command: qstat | cat}}", "no shell", "[sh, -c"},
      {"gridengine: {list: {command: qstat -u 'a b'}}", "quotes would reach", "as a list"},
      {"gridengine: {list: {command: ''}}", "this is empty", "'false'"},
      {"gridengine: {ask: {cpus: }}", "this is empty", "'[]'"},
      {"gridengine: {list: {job: '(?P<id>.)'}}", "no group 'state'", "(?P<state>"},
      {"gridengine: {submit: {id: x}}", "has no group", "parentheses"},
      {"gridengine: {submit: qsub}", "must be a map", "command, script"},
      {"gridengine: {states: {held: [H]}}", "takes a text", "quotes"},
      {"gridengine: {inside: {id: $(reboot)}}", "name of a variable", "without '$'"},
      {"gridengine: {array: false}", "lacks array.element", "other-clusters.md"},
      {"a: {title: A}", "lacks submit.command, submit.id", "like: gridengine"},
      {"my-grid: {like: gridengine}", "cannot name a cluster", "underscores"},
      {"slurm: {like: gridengine}", "has a meaning already", "another name"}};
  for (const auto& [text, message, hint] : cases) {
    Diagnostics diagnostics;
    catalogue_of("clusters:\n  " + text, diagnostics);
    EXPECT_THAT(diagnostics.render(), testing::AllOf(testing::StartsWith("config.yaml:2:"),
                                                     HasSubstr(message), HasSubstr(hint)));
  }
}

TEST(Catalogue, ANoBreakSpaceDividesWords) {
  EXPECT_THAT(gridengine("cancel: {command: qdel\u00a0-f}").cancel.command.with({}),
              testing::ElementsAre("qdel", "-f"));
}

TEST(Catalogue, AMistakeLeavesOutOnlyItsDescription) {
  Diagnostics diagnostics;
  const auto all =
      catalogue_of("clusters: {a: {like: gridengine}, gridengine: {x: 1}}", diagnostics);
  ASSERT_EQ(all.size(), 1);
  EXPECT_EQ(all[0].name, "a");
}

TEST(Catalogue, AClusterDoesNotTakeTheBatchesOfOneWhoseNameBeginsAlike) {
  const auto named = [](const char* name) {
    return make_cluster(std::make_shared<const Description>(Description{name}));
  };
  const std::string batch = named("grid_a")->batch_mark() + "0123456789";
  EXPECT_TRUE(named("grid_a")->has_batch(batch));
  EXPECT_FALSE(named("grid")->has_batch(batch));
  EXPECT_FALSE(named("grid_a0")->has_batch(batch));
  EXPECT_EQ(cluster_of_batch(batch + "-1"), "grid_a");
}

}  // namespace
}  // namespace muster::described
