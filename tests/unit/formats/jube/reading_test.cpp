#include <gmock/gmock.h>

#include "base/errors.h"
#include "base/strings.h"
#include "formats/jube/library.h"
#include "formats/jube/tags.h"
#include "formats/jube/xml.h"
#include "formats/jube/yaml_form.h"
#include "formats/pyyaml/scalars.h"

namespace muster::jube {
namespace {

std::shared_ptr<const SourceFile> source(std::string text) {
  return std::make_shared<SourceFile>(SourceFile{"b", std::move(text)});
}

TEST(YamlScalars, AreWhatPythonPrints) {
  const std::vector<std::pair<std::string, std::string>> cases = {{"ON", "True"},
                                                                  {"no", "False"},
                                                                  {"oN", "oN"},
                                                                  {"y", "y"},
                                                                  {"~", ""},
                                                                  {"1.10", "1.1"},
                                                                  {"1.", "1.0"},
                                                                  {".5", "0.5"},
                                                                  {"-.5", "-.5"},
                                                                  {"1e3", "1e3"},
                                                                  {"1.0e+3", "1000.0"},
                                                                  {"010", "8"},
                                                                  {"09", "09"},
                                                                  {"0x1F", "31"},
                                                                  {"+1_000", "1000"},
                                                                  {"1:30:00", "5400"},
                                                                  {"00:30:00", "00:30:00"},
                                                                  {"-.Inf", "-inf"},
                                                                  {"1,2", "1,2"},
                                                                  {"", ""}};
  for (const auto& [written, read] : cases) {
    const python::Value value = pyyaml::value_of(written);
    EXPECT_EQ(value.is_none() ? "" : value.text(), read) << written;
  }
}

TEST(YamlForm, IsTheXmlFormWrittenOtherwise) {
  Diagnostics diagnostics;
  const auto document = yaml::parse(source("name: a\n"
                                           "name: b\n"
                                           "include-path: lib\n"
                                           "step:\n"
                                           "  depend: [x, y]\n"
                                           "  do: [one, {active: no, _: [two, 3.10]}]\n"),
                                    diagnostics, yaml::Rules::kLenient);
  std::string text;
  append_xml(text, element_from_yaml(document.value_or(yaml::Node()), nullptr));
  EXPECT_EQ(text, R"(<jube>
  <include-path>lib</include-path>
  <benchmark name="b">
    <step depend="x,y">
      <do>one</do>
      <do active="False">two</do>
      <do active="False">3.1</do>
    </step>
  </benchmark>
</jube>
)");
}

TEST(Recognising, TellsADefinitionFromACampaign) {
  for (const char* text : {"<jube/>", "outpath: x", "- name: a\n  outpath: x", "step: {do: x}",
                           "parameterset: [", R"({"outpath": "x"})"}) {
    EXPECT_TRUE(is_definition("f", text)) << text;
  }
  for (const char* text : {"run: x", "step: {a: {run: x}}", "benchmark: x\nrun: y",
                           "params: {outpath: x}", "{run: x}", "executable = x\nqueue"}) {
    EXPECT_FALSE(is_definition("f", text)) << text;
  }
}

TEST(Xml, AnyTextSurvivesBeingWrittenAndRead) {
  const std::string text = " a<b>&\"c\"\r\n\t\xff ";
  Element root{.name = "a"};
  root.add("b", text).set("c", text);
  const Element read = parse_xml(source(xml_document(root)));
  EXPECT_EQ(read.children.at(0).text, text);
  EXPECT_EQ(read.children.at(0).attributes.at(0).value, text);
}

TEST(Xml, APathPicksElements) {
  const Element root =
      parse_xml(source(R"(<r><s n="x/y"><d>1</d><d>2</d></s><s><d>3</d></s><d>4</d></r>)"));
  const auto found = [&](std::string_view path) {
    std::string texts;
    for (const Element* element : find_by_path(root, path)) texts += element->text;
    return texts;
  };
  EXPECT_EQ(found("s/d"), "123");
  EXPECT_EQ(found("./s[@n='x/y']/*"), "12");
  EXPECT_EQ(found("s[2]/d"), "3");
  EXPECT_EQ(found(".//d"), "4123");
  EXPECT_THROW(found("s[last()]"), Error);
}

TEST(Tags, AndBindsTighterThanOr) {
  for (const char* condition : {"", "a", "a+b", "x+y|a", "x,b", "!x + !(x|y)", "a^x", "!!a"}) {
    EXPECT_TRUE(holds(condition, {"a", "b"})) << condition;
  }
  for (const char* condition : {"x", "!a", "x+(y|a)", "a^b"}) {
    EXPECT_FALSE(holds(condition, {"a", "b"})) << condition;
  }
  for (const char* condition : {"a b", "(a", "a|", "+"}) {
    EXPECT_THROW(holds(condition, {}), Error) << condition;
  }
}

}  // namespace
}  // namespace muster::jube
