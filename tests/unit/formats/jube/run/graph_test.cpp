#include "formats/jube/run/graph.h"

#include <gmock/gmock.h>

#include "formats/jube/run/run.h"
#include "formats/jube/xml.h"

namespace muster::jube {
namespace {

using testing::ElementsAre;

// `shown` as each workpackage of `step` fills it in, once all have been made.
std::vector<std::string> expand(const std::string& body, size_t step, std::string_view shown) {
  const auto file =
      std::make_shared<SourceFile>(SourceFile{"b.xml", "<benchmark>" + body + "</benchmark>"});
  Diagnostics diagnostics;
  const auto run =
      Run::begin({.benchmark = parse_xml(file), .home = "/home"}, "/home/out/000002", diagnostics);
  run->scratch_graph().make_all_children(diagnostics);
  std::vector<std::string> texts;
  for (const WorkpackageId id : run->graph().of_step(step)) {
    texts.push_back(Scope(run->context(), run->graph()[id]).fill_in(shown));
  }
  return texts;
}

TEST(Expansion, ListsThatAppearLaterVaryFaster) {
  EXPECT_THAT(expand(R"(<parameterset name="p">
                          <parameter name="late" mode="python">"x,y"</parameter>
                          <parameter name="a">1, 2</parameter>
                        </parameterset>
                        <parameterset name="q"><parameter name="b">3,</parameter></parameterset>
                        <step name="s"><use>p,q</use></step>)",
                     0, "$a$b$late"),
              ElementsAre("13x", "13y", "1x", "1y", "23x", "23y", "2x", "2y"));
}

TEST(Expansion, AValueIsSplitAgainByTheParameterThatReceivesIt) {
  EXPECT_THAT(expand(R"(<parameterset name="p">
                          <parameter name="whole" separator=";">x,y</parameter>
                          <parameter name="part">$whole</parameter>
                        </parameterset><step name="s"><use>p</use></step>)",
                     0, "$whole $part"),
              ElementsAre("x,y x", "x,y y"));
}

TEST(Expansion, ConcatGivesTheUnionSortedAsText) {
  EXPECT_THAT(expand(R"(<parameterset name="p">
                          <parameter name="n">9,2</parameter>
                          <parameter name="n" duplicate="concat">10,2</parameter>
                        </parameterset><step name="s"><use>p</use></step>)",
                     0, "$n"),
              ElementsAre("10", "2", "9"));
}

TEST(Expansion, AScriptWaitsForTheSetThatAParameterChooses) {
  EXPECT_THAT(expand(R"(<parameterset name="p">
                          <parameter name="twice" mode="python">2 * $n</parameter>
                          <parameter name="site">a,b</parameter>
                        </parameterset>
                        <parameterset name="at_a"><parameter name="n">1,2</parameter></parameterset>
                        <parameterset name="at_b"><parameter name="n">5</parameter></parameterset>
                        <step name="s"><use>at_$site</use><use>p</use></step>)",
                     0, "$site$twice"),
              ElementsAre("a2", "a4", "b10"));
}

TEST(Expansion, AChildFillsInWhatItsParentDidNotKnowAndKeepsTheRest) {
  EXPECT_THAT(expand(R"(<parameterset name="p">
                          <parameter name="kept">$late $$late $jube_step_name$jube_wp_id</parameter>
                          <parameter name="anew" update_mode="step">$jube_step_name$jube_wp_id</parameter>
                        </parameterset>
                        <parameterset name="q"><parameter name="late">L</parameter></parameterset>
                        <step name="s"><use>p</use></step>
                        <step name="t" depend="s"><use>p,q</use></step>)",
                     1, "$kept $anew"),
              ElementsAre("L $late s0 t1"));
}

TEST(Expansion, ParentsMustAgreeOnWhatTheyShare) {
  EXPECT_THAT(expand(R"(<parameterset name="p"><parameter name="a">1,2</parameter></parameterset>
                        <parameterset name="q"><parameter name="b">x,y</parameter></parameterset>
                        <step name="s"><use>p</use></step>
                        <step name="t" active="'$a$b' != '1y'"><use>p,q</use></step>
                        <step name="u" depend="s,t"/>)",
                     2, "$a$b $jube_wp_parent_s_id $jube_wp_parent_t_id"),
              ElementsAre("1x 0 2", "2x 1 3", "2y 1 4"));
}

TEST(Expansion, PathsAndExportsBecomeKnownInTheOrderOfTheirNeeds) {
  EXPECT_THAT(expand(R"(<parameterset name="p">
                          <parameter name="env">$jube_wp_envstr</parameter>
                          <parameter name="LOG" export="true" mode="python">"$jube_wp_relpath"[4:]</parameter>
                          <parameter name="next" mode="python">$jube_wp_id + 1</parameter>
                        </parameterset><step name="s" suffix="$next"><use>p</use></step>)",
                     0, "$env"),
              ElementsAre("export LOG=\"000002/000000_s_1/work\"\n"));
}

}  // namespace
}  // namespace muster::jube
