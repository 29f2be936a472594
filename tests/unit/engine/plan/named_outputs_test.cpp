#include "engine/plan/named_outputs.h"

#include <gmock/gmock.h>

namespace muster {
namespace {

using testing::ElementsAre;
using testing::IsEmpty;

NamedOutputs named_in(const std::string& script, std::string_view run_dir = "/w/runs/c") {
  return outputs_named_by({.argv = {"bash", "-c", script}}, {"train", "test"}, run_dir);
}

// "TASK FOLDER PATH"
std::vector<std::string> outputs_in(const std::string& script,
                                    std::string_view run_dir = "/w/runs/c") {
  std::vector<std::string> found;
  for (const auto& [folder, path] : named_in(script, run_dir).all)
    found.push_back(std::to_string(folder.task) + " " + folder.path + " " + path);
  return found;
}

TEST(NamedOutputs, AreFoundInAnyText) {
  EXPECT_THAT(outputs_in("python -c \"load('/w/runs/c/train/3_lr-0.1/a/b.pt')\""),
              ElementsAre("3 train/3_lr-0.1 a/b.pt"));
  EXPECT_THAT(outputs_in("x --from=runs/c/train/1,/w/runs/c/train/12_a"),
              ElementsAre("1 train/1 ", "12 train/12_a "));
  EXPECT_THAT(outputs_in("x /w/runs/c/kept/test/4/1/ck /w/runs/c/earlier/train/2_a.1+/m"),
              ElementsAre("4 kept/test/4 1/ck", "2 earlier/train/2_a.1+ m"));
}

TEST(NamedOutputs, AreFoundThroughQuoting) {
  EXPECT_THAT(outputs_in(R"(cat '/w/it'\''s/train/1'/m.pt)", "/w/it's"),
              ElementsAre("1 train/1 m.pt"));
  EXPECT_THAT(outputs_in("cat '/w/a b'/train/1/m.pt", "/w/a b"), ElementsAre("1 train/1 m.pt"));
}

TEST(NamedOutputs, OfAnotherRunCountOnlyWhereTheRunIsNotKnown) {
  EXPECT_THAT(outputs_in("cat /w/runs/abc/train/1/m"), IsEmpty());
  EXPECT_THAT(outputs_in("cat /w/runs/abc/train/1/m", ""), ElementsAre("1 train/1 m"));
}

TEST(NamedOutputs, TheRunOrAStepMayLeadToAny) {
  for (const char* script : {"ls /w/runs/c", "ls /w/runs/c/ x", "ls /w/runs/c/train",
                             "ls /w/runs/c/train/1*/m", "ls runs/c/train/*", "ls /w/runs/c/*/*"})
    EXPECT_TRUE(named_in(script).may_reach_any) << script;
  for (const char* script :
       {"x > /w/runs/c/all.csv", "ls /w/runs/c/train/1", "ls /w/runs/c2", "ls /data/train/*", ""})
    EXPECT_FALSE(named_in(script).may_reach_any) << script;
}

}  // namespace
}  // namespace muster
