#include "text/yaml.h"

#include <gmock/gmock.h>

#include "base/strings.h"
#include "text/source.h"

namespace muster::yaml {
namespace {

using testing::AllOf;
using testing::HasSubstr;

// Quoted scalars are shown in <>.
std::string show(const Node& node) {
  if (node.is_scalar()) return node.quoted ? "<" + node.text + ">" : node.text;
  std::vector<std::string> parts;
  parts.reserve(node.items.size() + node.entries.size());
  for (const Node& item : node.items) parts.push_back(show(item));
  for (const Entry& entry : node.entries) parts.push_back(entry.key.text + "=" + show(entry.value));
  return node.is_list() ? "[" + join(parts, " ") + "]" : "(" + join(parts, " ") + ")";
}

struct Parsed {
  explicit Parsed(std::string text)
      : root(parse(source_of(std::move(text)), diagnostics).value_or(Node{.text = "no tree"})) {}

  std::string tree() const { return show(root); }
  std::string errors() const { return diagnostics.render(); }

  Diagnostics diagnostics;
  Node root;
};

TEST(Yaml, KeepsScalarsAsTyped) {
  EXPECT_EQ(Parsed("a: [1e-2, 3.10, 010, no, '1', !!str 2]\nb: |\n  x\nc:\n").tree(),
            "(a=[1e-2 3.10 010 no <1> <2>] b=<x\n> c=)");
  EXPECT_TRUE(Parsed("# nothing\n").root.is_blank());
}

TEST(Yaml, SpansAreInBytesAfterMultiByteText) {
  const Parsed parsed("名字: 😀é # 注释\nlist:\n  - 一\n  - '二'\n\n# end\nmap: {k: 值}\n");
  ASSERT_EQ(parsed.root.entries.size(), 3);
  EXPECT_EQ(text_at(parsed.root.find("名字")->span), "😀é");
  EXPECT_EQ(text_at(parsed.root.find("list")->span), "- 一\n  - '二'");
  EXPECT_EQ(text_at(parsed.root.find("map")->span), "{k: 值}");
  EXPECT_EQ(parsed.root.find("absent"), nullptr);
}

TEST(Yaml, OwnKeysWinOverMergedOnesAndEarlierSourcesOverLater) {
  EXPECT_EQ(Parsed("- &a {x: 1, y: 1}\n- &b {y: 2, z: 2}\n- {<<: [*a, *b], x: 3}\n- *b").tree(),
            "[(x=1 y=1) (y=2 z=2) (y=1 z=2 x=3) (y=2 z=2)]");
}

TEST(Yaml, ARepeatedKeySaysWhereTheFirstWasAndLeavesATree) {
  const Parsed parsed("a: 1\nb: 2\nb: 3\n");
  EXPECT_THAT(parsed.errors(), AllOf(HasSubstr("in:3:1"), HasSubstr("first is on line 2")));
  EXPECT_EQ(parsed.tree(), "(a=1 b=2)");
}

TEST(Yaml, EachBareTemplateIsOneErrorAndReadsAsIfQuoted) {
  const Parsed parsed(
      "é: {{x}}\n"
      "b: {{ f(1, {'k': 2}) }}/out @1  # note\n"
      "c: [{{x}}, --lr={{lr}}, {k: {{y}} z}]\n"
      "d:\n  - {{python}} -c \"x\"\n"
      "fine: [\"{{ \\\"a\\\" }}\", '{{ ''b'' }}']\n"
      "also: echo {{x}}\n");
  EXPECT_EQ(parsed.tree(),
            "(é=<{{x}}> b=<{{ f(1, {'k': 2}) }}/out @1> c=[<{{x}}> <--lr={{lr}}> (k=<{{y}} z>)] "
            "d=[<{{python}} -c \"x\">] fine=[<{{ \"a\" }}> <{{ 'b' }}>] also=echo {{x}})");
  ASSERT_EQ(parsed.diagnostics.all().size(), 6);
  EXPECT_EQ(text_at(parsed.diagnostics.all()[3].span), "--lr={{lr}}");
  EXPECT_EQ(parsed.diagnostics.all()[0].advice, "put it in quotes: '{{x}}'");
}

TEST(Yaml, CommonMistakesGetTheirPlaceAndTheirCause) {
  const std::vector<std::array<std::string, 3>> mistakes{
      {"a:\n\tb: 1\n", "in:2:1", "spaces, not tabs"},
      {"a:\n  b: 1\n\tc: 2\n", "in:3:1", "spaces, not tabs"},
      {"a: 'x\nb: 1\n", "in:1:4", "never closed"},
      {"a: \"x\nb: \"y\"\n", "in:1:4", "not closed on its line"},
      {"run: echo a: b\n", "in:1:12", "'echo a: b'"},
      {"a: \"é=(\\S+)\"\n", "in:1:8", "use single quotes"},
      {"a: \"\\user\"\n", "in:1:5", "use single quotes"},
      {"run: \"$PY\" x.py\n", "in:1:12", "'\"$PY\" x.py'"},
      {"a: [0-9]+\n", "in:1:9", "after its closing bracket"},
      {"files: *.pt\n", "in:1:8", "starts with '*' needs quotes"},
      {"a: @x\n", "in:1:4", "starts with '@' needs quotes"},
      {"run: ! grep x\n", "in:1:6", "starts with '!' needs quotes"},
      {"a: [1, 2\nb: 3\n", "in:1:4", "not closed"},
      {"a: 1\nb:2\nc: 3\n", "in:2:1", "a colon and a space"},
      {"a: 1\nb:\u00A02\nc: 3\n", "in:2:3", "no-break space"},
      {"a: 1\n  b: 2\n", "in:2:4", "indent"},
      {"a:\n    b: 1\n  c: 2\n", "in:3:3", "does not line up"},
      {"a: 1\n---\nb: 2\n", "in:2:1", "second YAML document"},
      {"a: &x [*x]\n", "in:1:8", "nothing above is marked '&x'"},
      {"<<: 1\n", "in:1:1", "takes a map"},
      {"[a]: 1\n", "in:1:1", "a key must be text"},
      {"é: \x1b\n", "in:1:4", "control character"},
      {"```yaml\na: 1\n```\n", "in:1:1", "code fence"}};
  for (const auto& [text, place, cause] : mistakes) {
    const Parsed parsed(text);
    EXPECT_THAT(parsed.errors(), AllOf(HasSubstr(place + ":"), HasSubstr(cause))) << text;
    EXPECT_EQ(parsed.tree(), "no tree") << text;
  }
}

TEST(Yaml, NestingEndsAt64LevelsEvenThroughAliases) {
  const auto nested = [](size_t depth, const std::string& inside) {
    return std::string(depth, '[') + inside + std::string(depth, ']');
  };
  EXPECT_EQ(Parsed(nested(64, "x")).errors(), "");
  EXPECT_THAT(Parsed(nested(65, "x")).errors(), HasSubstr("64 deep"));
  EXPECT_THAT(Parsed(std::string(1 << 20, '[')).errors(), HasSubstr("64 deep"));
  EXPECT_THAT(Parsed("- &a " + nested(40, "") + "\n- " + nested(40, "*a")).errors(),
              HasSubstr("64 deep"));
}

TEST(Yaml, RefusesAnAliasBomb) {
  std::string text = "- &n0 x\n";
  for (int i = 0; i < 30; ++i) text += fmt::format("- &n{0} [*n{1}, *n{1}, *n{1}]\n", i + 1, i);
  EXPECT_THAT(Parsed(text).errors(), HasSubstr("too large"));
}

TEST(Yaml, LenientRulesTakeTagsAndTheLastOfRepeatedKeys) {
  Diagnostics diagnostics;
  const Node root =
      parse(source_of("a: 1\na: !include f\n"), diagnostics, Rules::kLenient).value_or(Node());
  EXPECT_FALSE(diagnostics.has_errors());
  ASSERT_EQ(root.entries.size(), 1);
  EXPECT_EQ(root.entries[0].value.tag, "!include");
  EXPECT_EQ(root.entries[0].value.text, "f");
}

TEST(Yaml, ReadsAListOfAHundredThousandScalars) {
  std::string text = "[";
  for (int i = 0; i < 100'000; ++i) text += fmt::format("é{}, ", i);
  const Parsed parsed(text + "]");
  ASSERT_EQ(parsed.root.items.size(), 100'000);
  EXPECT_EQ(text_at(parsed.root.items.back().span), "é99999");
}

}  // namespace
}  // namespace muster::yaml
