// Pasted text that is valid YAML, but does not mean what it seems to.
#include "formats/native/campaign_folder.h"

namespace muster::native {
namespace {

using testing::HasSubstr;
using testing::IsEmpty;
using testing::Not;
using testing::StartsWith;

class PastedText : public CampaignFolder {
 protected:
  Reading paste(const std::string& text) const {
    return read(text.find("run:") != kNowhere ? text : text + "\nrun: echo");
  }
};

TEST_F(PastedText, AContinuationThatYamlWouldJoinIsRefused) {
  const std::pair<std::string, std::string> cases[] = {
      {"run: printf '\\n' \\\n  --lr 1", "1:18"},
      {"run: > # \\\n  echo \\\n  --lr 1", "2:8"},
      {"run: 'echo \\\n  --lr 1'", "1:12"},
      {"steps:\n  a:\n    run: echo\n    setup:\n    - echo \\\n      a", "5:12"},
  };
  for (const auto& [text, place] : cases) {
    SCOPED_TRACE(text);
    const Reading reading = paste(text);
    EXPECT_TRUE(reading.is_refused());
    EXPECT_THAT(reading.said(), HasSubstr("c.yaml:" + place + ": error: YAML joins these lines"));
    EXPECT_THAT(reading.said(), HasSubstr(": |'"));
  }
}

struct Suspect {
  const char* text;
  int line;
  const char* words;
};

constexpr Suspect kSuspects[] = {
    {"run: >\n  echo\n    --lr 1", 3, "indented deeper"},
    {"run: |\n  echo \\ \n    --lr 1", 2, "a blank follows"},
    {"run: echo\u00a0a", 1, "no-break space"},
    {"run: |\n  echo 'a'\n  echo \u2013lr 1", 3, "a dash"},
    {"run: [echo, \u2014lr]", 1, "a dash"},
    {"params:\n  lr: [0.1\uff0c0.01]", 2, "full-width comma"},
    {"params:\n  lr: [0.1 0.01]", 2, "[0.1, 0.01]"},
    {"params:\n  lr: {values: [1, 0.1 0.01]}", 2, "needs commas"},
    {"params:\n  lr: 0.1, 0.01", 2, "[0.1, 0.01]"},
    {"params:\n  lr: [1e\u22123]", 2, "minus"},
    {"params:\n  m: [a\u200b, b]", 2, "zero-width space"},
    {"params:\n  m: [\u201ca\u201d, b]", 2, "curly quote"},
    {"metrics:\n  loss: \u2018loss=(\\S+)\u2019", 2, "curly quote"},
};

TEST_F(PastedText, WhatIsProbablyNotMeantGivesAWarning) {
  for (const auto& [text, line, words] : kSuspects) {
    SCOPED_TRACE(text);
    const std::string said = paste(text).warnings();
    EXPECT_THAT(said, StartsWith(fmt::format("c.yaml:{}:", line)));
    std::vector<Message> warnings = messages_in(said);
    std::erase_if(warnings, [](const Message& warning) {
      return warning.text.find("nothing uses it") != kNowhere;
    });
    ASSERT_EQ(warnings.size(), 1U) << said;
    EXPECT_THAT(warnings[0].text + warnings[0].hint, HasSubstr(words));
    EXPECT_THAT(warnings[0].hint, Not(IsEmpty()));
  }
}

constexpr const char* kOrdinaryTexts[] = {
    "run: |\n  echo \\\n    --lr 1",
    "run: >\n  echo \\\n    --lr 1 \\\n    --wd 2",
    "run: >\n  echo\n  --lr a\\ b \\\\\n  c",
    "run: >\n  for n in 1 2; do\n    echo a\n    echo b\n  done",
    "run: \"echo \\\n  --lr 1\"",
    "run: |\n  echo '\u2013a' \"\u201cb\u201d\" # \u2013c\n  cat <<E\n  \u00a0\n  E",
    "params: {a: ['0.1 0.01'], b: '1, 2', c: ['\u201ca\u00a0'], run: a \\ b}\nrun: echo",
    ("params:\n  devices: 0,1\n  layers: [64 64, 128 128]\n  flags: [--lr 1]\n"
     "env: {L: '{{layers}}'}"),
    "params:\n  a: it\u2019s 1990\u20132000 \u2013 or so\n  b: \u4f60\u597d\uff0c\u4e16\u754c",
};

TEST_F(PastedText, OrdinaryAndQuotedTextGivesNone) {
  for (const char* text : kOrdinaryTexts) EXPECT_EQ(paste(text).said(), "") << text;
}

}  // namespace
}  // namespace muster::native
