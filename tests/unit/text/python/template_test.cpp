#include "text/python/template.h"

#include <gmock/gmock.h>

#include "text/python/fixtures.h"

namespace muster::python {
namespace {

using ::testing::ElementsAre;
using ::testing::FieldsAre;
using ::testing::HasSubstr;

std::string rendered(std::string_view text) {
  return Template::parse(text).render(Names().typed("lr", "1e-3"));
}

Mistake mistake_in_template(std::string_view text) { return mistake_from(text, rendered); }

TEST(Template, ParameterAlonePrintsAsTyped) {
  EXPECT_EQ(rendered("--lr {{ lr }} --max={{lr * 2}}"), "--lr 1e-3 --max=0.002");
}

TEST(Template, PartsCoverTheTextInOrder) {
  const Template parsed = Template::parse("a {{ x }}{{y}} b");
  std::vector<std::tuple<std::string, size_t, bool>> parts;
  for (const Template::Part& part : parsed.parts()) {
    parts.emplace_back(part.text, part.offset, part.expression.has_value());
  }
  EXPECT_THAT(parts, ElementsAre(FieldsAre("a ", 0, false), FieldsAre("{{ x }}", 2, true),
                                 FieldsAre("{{y}}", 9, true), FieldsAre(" b", 14, false)));
  EXPECT_THAT(parsed.references(),
              ElementsAre(FieldsAre("x", "", 5, 1, "x", 1), FieldsAre("y", "", 11, 1, "y", 1)));
  EXPECT_FALSE(parsed.is_constant());
  EXPECT_TRUE(Template::parse("${a} }}").is_constant());
  EXPECT_TRUE(Template::parse("").parts().empty());
}

TEST(Template, OnlyALoneHoleKeepsItsType) {
  EXPECT_EQ(Template::parse("{{ [1, 2] }}").evaluate(Names()).repr(), "[1, 2]");
  EXPECT_EQ(Template::parse("{{ 1 }} ").evaluate(Names()).repr(), "'1 '");
  EXPECT_EQ(Template().evaluate(Names()).repr(), "''");
}

TEST(Template, BracesInStringsAndDictsDoNotEndTheHole) {
  EXPECT_EQ(rendered("{{ '{{' }}.Name}}"), "{{.Name}}");
  EXPECT_EQ(rendered("{{ '}}' }}"), "}}");
  EXPECT_EQ(rendered("{{ {'a': {'b': 1}}['a']['b'] }}}"), "1}");
  EXPECT_EQ(rendered("{{ f'{{{lr}}}' }}"), "{1e-3}");
}

TEST(Template, CommentEndsWithTheHole) { EXPECT_EQ(rendered("{{ 1 # it's one }} # x"), "1 # x"); }

TEST(Template, UnclosedOrEmptyHoleIsAnError) {
  for (const char* text : {"ab {{ lr", "ab {{ lr } it's", "ab {{ lr {{ lr }}", "ab {{ '}}'"}) {
    const Mistake mistake = mistake_in_template(text);
    EXPECT_EQ(mistake.message, "this '{{' is never closed") << text;
    EXPECT_EQ(mistake.offset, 3) << text;
  }
  EXPECT_EQ(mistake_in_template("a {{ }} b").marked, "{{ }}");
  EXPECT_EQ(mistake_in_template("{{ int(lr }}").marked, "(");
}

TEST(Template, AnotherToolsTemplateIsToldHowToEscape) {
  EXPECT_THAT(mistake_in_template("docker ps --format {{.Names}}").hint, HasSubstr("{{ '{{' }}"));
}

TEST(Template, ErrorsCountFromTheStartOfTheText) {
  EXPECT_EQ(mistake_in_template("{{ lr }} {{ 1 / 0 }}").offset, 14);
  EXPECT_EQ(mistake_in_template("{{ lr }} {{ 1 = 0 }}").offset, 14);
}

TEST(Template, ListInsideTextSuggestsJoin) {
  const Mistake mistake = mistake_in_template("--sizes={{ [1, 2] }}");
  EXPECT_EQ(mistake.marked, "{{ [1, 2] }}");
  EXPECT_THAT(mistake.hint, HasSubstr("join("));
}

TEST(Template, RawMarksItsPartAndGivesTheArgument) {
  const Template parsed = Template::parse("{{ raw(max('-a', '-b')) }}{{ raw }}");
  EXPECT_TRUE(parsed.parts()[0].raw);
  EXPECT_FALSE(parsed.parts()[1].raw);
  EXPECT_EQ(parsed.render(Names().typed("raw", "!")), "-b!");
}

TEST(Template, RawMustBeTheWholeHoleWithOneArgument) {
  for (const char* text : {"{{ raw(lr) + raw(lr) }}", "{{ str(raw(lr)) }}", "{{ raw(raw(lr)) }}"}) {
    EXPECT_EQ(mistake_in_template(text).message, "raw() must be the whole of a hole") << text;
  }
  for (const char* text : {"{{ raw() }}", "{{ raw(1, 2) }}", "{{ raw(1, [x for x in lr]) }}"}) {
    EXPECT_EQ(mistake_in_template(text).message, "raw() takes one argument") << text;
  }
}

TEST(Template, HolesShareOneLimit) {
  EXPECT_EQ(rendered("{{ 'a' * 6000000 }}").size(), 6'000'000);
  EXPECT_EQ(mistake_in_template("{{ 'a' * 6000000 }}{{ 'b' * 6000000 }}").marked,
            "{{ 'b' * 6000000 }}");
}

}  // namespace
}  // namespace muster::python
