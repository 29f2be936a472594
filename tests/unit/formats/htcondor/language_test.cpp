#include <set>

#include <gmock/gmock.h>

#include "formats/htcondor/classad/evaluator.h"
#include "formats/htcondor/submitted.h"
#include "os/file.h"
#include "scratch_folder.h"

namespace muster::htcondor {
namespace {

using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::Pair;

class Language : public testing::Test {
 protected:
  // The text starts on line 2.
  Submitted submit(const std::string& text, const Additions& additions = {}) const {
    return Submitted("executable = run\n" + text + "\n", folder_.path(), additions);
  }
  std::vector<std::string> jobs(const std::string& text) const { return submit(text).arguments(); }
  std::string job(const std::string& text) const { return jobs(text + "\nqueue").at(0); }
  std::string messages(const std::string& text) const { return submit(text).diagnostics.render(); }
  std::string attribute(const std::string& text, const char* name) const {
    return submit(text + "\nqueue").ads.at(0).find(name)->text();
  }

  void write(const std::string& name, const std::string& text) const {
    os::make_folders(folder_.path() + "/" + name.substr(0, name.rfind('/') + 1));
    os::write_file(folder_.path() + "/" + name, text);
  }

 private:
  ScratchFolder folder_;
};

TEST_F(Language, MacrosExpandAtQueueWithTheirLastValue) {
  EXPECT_THAT(jobs("arguments = $(A) $(b:none) $($(c))\na = 1\nc = a\nqueue\nA = 2\nb = x\nqueue"),
              ElementsAre("1|none|1", "2|x|2"));
  EXPECT_EQ(job("x = a $(y)\nx = $(x) b\ny = late\narguments = $(x)"), "a|late|b");
  EXPECT_EQ(job("a = 1\narguments = $HOME $$(a) $$([$(a)]) $(DOLLAR)(a) $(a b) $no(a)"),
            "$HOME|$$(a)|$$([1])|$(a)|$(a|b)|$no(a)");
}

TEST_F(Language, ADefaultThatHtcondorWouldNotTakeIsPointedOut) {
  EXPECT_EQ(job("arguments = $(lr:1e-3)"), "$(lr:1e-3)");
  EXPECT_THAT(messages("arguments = $(lr:1e-3)\nqueue"),
              HasSubstr("job.sub:2:13: warning: HTCondor leaves"));
}

TEST_F(Language, CommentsMayStandInsideAContinuation) {
  EXPECT_EQ(job("arguments = a \\\n  # skipped \\\n  b # kept"), "a|b|#|kept");
  EXPECT_EQ(job("# b \\\narguments = a"), "a");
  EXPECT_EQ(job("arguments = a \\\n# --seed 1\nx = 1"), "a|1");
  EXPECT_THAT(messages("arguments = a \\\n# --seed 1\nqueue"),
              HasSubstr("job.sub:3:1: warning: as in HTCondor"));
  EXPECT_EQ(job("arguments @=end\n a\n b\n@end"), "a|b");
}

TEST_F(Language, Functions) {
  EXPECT_EQ(job("n = 7 / 2.0\narguments = $INT(n,%03d) $REAL(n) $REAL(2,%g) $EVAL(1 < 2) "
                "$CHOICE(1, a, b)"),
            "003|3.5|2.0|true|b");
  EXPECT_EQ(job("f = /a/b/c.tar.gz\narguments = $Fp(f) $Fdb(f) $Fddnx(f) $Fn(f) $Fxb(f) "
                "$BASENAME(f,.gz) $SUBSTR(f,1,3)"),
            "/a/b/|b|a/b/c.tar.gz|c.tar|gz|c.tar|a/b");
  EXPECT_THAT(job("arguments = $INT(5,%s%n)"),
              HasSubstr("job.sub:2:13: error: $INT(5,%s%n): '%s%n' is not a format"));
  EXPECT_THAT(job("arguments = $CHOICE(2, a, b)"), HasSubstr("no item 2 among 2"));
}

TEST_F(Language, AJobKeepsItsRandomNumbersWhenOthersAreAdded) {
  const std::string text = "arguments = $RANDOM_INTEGER(0, 1000000000)\nqueue x in ";
  EXPECT_EQ(jobs(text + "b").at(0), jobs(text + "a b").at(1));
  const auto drawn = jobs("arguments = $RANDOM_INTEGER(10, 30, 10)\nqueue 100");
  EXPECT_THAT(std::set(drawn.begin(), drawn.end()), ElementsAre("10", "20", "30"));
}

TEST_F(Language, Conditions) {
  const auto is_true = [&](const std::string& test) {
    return job("e =\nv = 0\nif " + test + "\narguments = y\nendif") == "y";
  };
  for (const char* test : {"yes", "2.5", "defined v", "!defined e", "! $(v)", "version >= 9.0"})
    EXPECT_TRUE(is_true(test)) << test;
  for (const char* test : {"False", "$(v)", "$(unset)", "defined $(e)", "version < 9.0"})
    EXPECT_FALSE(is_true(test)) << test;
  EXPECT_EQ(job("if 0\n if 1\n  error : no\n else\n  error : no\n endif\nelif 1\n arguments = "
                "y\nelse\n arguments = n\nendif"),
            "y");
}

TEST_F(Language, EveryFormOfQueue) {
  write("rows.txt", "1, a b\r\n2\tc\r\n3 d\r\n");
  write("d/a9.csv", "");
  write("d/a10.csv", "");
  write("d/sub/x", "");
  const std::string show = "arguments = $(x) $(y) $(Item) $(ItemIndex).$(Step)\nqueue ";
  EXPECT_THAT(jobs(show + "1 + 1"), ElementsAre("0.0", "0.1"));
  EXPECT_THAT(jobs(show + "2 in [1:] (a,b)"), ElementsAre("b|1.0", "b|1.1"));
  EXPECT_THAT(jobs(show + "x,y from [::2] rows.txt"), ElementsAre("1|a|b|0.0", "3|d|2.0"));
  EXPECT_THAT(jobs(show + "x y from (\n# no\n p q\n)"), ElementsAre("p|q|0.0"));
  EXPECT_THAT(jobs(show + "x from seq 5 6 |"), ElementsAre("5|0.0", "6|1.0"));
  EXPECT_THAT(jobs(show + "matching d/*"),
              ElementsAre("d/a10.csv|0.0", "d/a9.csv|1.0", "d/sub/|2.0"));
  EXPECT_THAT(jobs(show + "matching dirs d/*"), ElementsAre("d/sub/|0.0"));
  EXPECT_THAT(jobs(show + "matching *.none"), IsEmpty());
}

TEST_F(Language, AnotherExecutableStartsAnotherCluster) {
  EXPECT_THAT(jobs("arguments = $(Cluster).$(Process)\nqueue\nqueue\nexecutable = other\nqueue"),
              ElementsAre("1.0", "1.1", "2.0"));
}

TEST_F(Language, DefinitionsComeFirstAndAppendedLinesLast) {
  const std::string text = "b = file\nc = file\narguments = $(a) $(b) $(c) $(Item)";
  EXPECT_THAT(submit(text, {{"a=given", "b=given"}, {"c = $(c)!", "queue in x"}}).arguments(),
              ElementsAre("given|file|file!|x"));
}

TEST_F(Language, BothQuotings) {
  EXPECT_EQ(job(R"(arguments = "a 'b c' 'it''s' ""d"" ''")"), R"(a|b c|it's|"d"|)");
  EXPECT_EQ(job(R"(arguments = a 'b c' \"d\")"), R"(a|'b|c'|"d")");
  EXPECT_THAT(submit("environment = \"A='1 2' B=\"\nqueue").jobs.at(0).environment,
              ElementsAre(Pair("A", "1 2"), Pair("B", "")));
  EXPECT_THAT(submit("environment = A=1 2; B='\nqueue").jobs.at(0).environment,
              ElementsAre(Pair("A", "1 2"), Pair("B", "'")));
}

TEST_F(Language, TheAdHasUnitsLimitsAndRetriesWorkedOut) {
  EXPECT_EQ(attribute("RequestMemory = 1.5 gb", "RequestMemory"), "1536");
  EXPECT_EQ(attribute("request_disk = 2M", "RequestDisk"), "2048");
  EXPECT_EQ(attribute("request_cpus = 2\n+RequestCpus = 3", "RequestCpus"), "3");
  EXPECT_EQ(attribute("gpus_minimum_runtime = 12.1", "GPUsMinRuntime"), "12010");
  EXPECT_EQ(attribute("require_gpus = a || b\ngpus_minimum_memory = 4G", "RequireGPUs"),
            "(a || b) && GlobalMemoryMb >= GPUsMinMemory");
  EXPECT_EQ(attribute("retry_until = 7", "OnExitRemove"),
            "NumJobCompletions > JobMaxRetries || ExitCode =?= 0 || ExitCode =?= 7");
}

TEST_F(Language, ParametersTellJobsApart) {
  const auto labels = [&](const std::string& text) {
    std::vector<std::string> all;
    for (const Params& params : submit(text).roster.params) all.push_back(label_of("main", params));
    return all;
  };
  EXPECT_THAT(labels("queue lr, state from (0.1 a)"), ElementsAre("main lr=0.1 state_=a"));
  EXPECT_THAT(labels("queue x in a b a"),
              ElementsAre("main x=a repeat=0", "main x=b repeat=0", "main x=a repeat=1"));
  EXPECT_THAT(labels("size = s\nqueue\nsize = l\nrequest_cpus = 4\nqueue"),
              ElementsAre("main size=s", "main size=l"));
}

TEST_F(Language, MistakesNameTheirLine) {
  write("a.inc", "include : b.inc\n");
  write("b.inc", "\ninclude : a.inc\n");
  for (const auto& [text, place, words] : std::initializer_list<std::array<const char*, 3>>{
           {"a = $(b)\nb = $(a)\narguments = $(a)\nqueue", "job.sub:3:5", "a -> b -> a"},
           {"include : a.inc\nqueue", "b.inc:2:1", "included while it is being read"},
           {"include : none.inc\nqueue", "job.sub:2:1", "cannot read"},
           {"\nif true\nqueue", "job.sub:3:1", "'if' is never closed"},
           {"if 1 > 2\nendif\nqueue", "job.sub:2:4", "cannot be a condition"},
           {"endif\nqueue", "job.sub:2:1", "has no 'if'"},
           {"queue x in (\na\nb)", "job.sub:2:1", "'(' of this list is never closed"},
           {"queue x from (\na\n\nb\n)", "job.sub:4:1", "empty line"},
           {"queue x, y from (\na 1\nb\n)", "job.sub:4:1", "no value for 'y'"},
           {"queue x from false |", "job.sub:2:1", "failed"},
           {"queue 2 # two", "job.sub:2:1", "line of its own"},
           {"queue 99999999999", "job.sub:2:1", "over 10,000,000 jobs"},
           {"x = 1", "job.sub:2", "no 'queue'"},
           {"queue\npython train.py", "job.sub:3:1", "no shell reads"},
           {"arguments = --name \"a b\"\nqueue", "job.sub:2:13", "cannot group"},
           {"request_memory = 4GiB\nqueue", "job.sub:2:18", "not a size"},
           {"requirements = a && \\\n  b > 4GB\nqueue", "job.sub:3:8", "no unit"},
           {"universe = dokcer\nqueue", "job.sub:2:12", "did you mean 'docker'"},
       }) {
    EXPECT_THAT(messages(text), AllOf(HasSubstr(place), HasSubstr(words))) << text;
  }
}

TEST_F(Language, ATableNamesItsVariablesAndIsSplitOnlyAtCommas) {
  write("t.csv", "a, b\n1,2\nx y,4\n");
  const std::string use = "arguments = \"'$(a)' $(b) $(Row)\"\n";
  for (const char* queue :
       {"queue from table t.csv", "queue a,b from table t.csv", "queue b,a from table t.csv",
        "queue from table (\na,b\n1,2\nx y,4\n)"}) {
    EXPECT_THAT(jobs(use + queue), ElementsAre("1|2|0", "x y|4|1")) << queue;
  }
  EXPECT_THAT(jobs(use + "queue from table [1:] t.csv"), ElementsAre("x y|4|1"));
  EXPECT_THAT(messages("queue b,a from table t.csv"), HasSubstr("first row: a, b"));
  EXPECT_THAT(messages("queue from table(comma) t.csv"), HasSubstr("'table(...)'"));
  EXPECT_THAT(messages("queue from table (\n1,2\n3,4\n)"), HasSubstr("must name its columns"));
  EXPECT_THAT(messages("queue from table (\na,A\n3,4\n)"), HasSubstr("named twice"));
}

TEST_F(Language, MacrosThatDoubleAreRefusedQuickly) {
  for (const char* seed : {"", "text"}) {
    std::string late = fmt::format("a0 = {}\n", seed);
    for (int i = 1; i <= 60; ++i) late += fmt::format("a{0} = $(a{1})$(a{1})\n", i, i - 1);
    EXPECT_THAT(messages(late + "arguments = $(a60)\nqueue"), HasSubstr("at most 1 MiB"));
  }
  std::string unclosed = "arguments = ";
  for (int i = 0; i < 50'000; ++i) unclosed += "$INT(";
  EXPECT_THAT(messages(unclosed + "\nqueue"), HasSubstr("at most 1 MiB"));
  std::string at_once = "a = text\n";
  for (int i = 0; i < 60; ++i) at_once += "a = $(a)$(a)\n";
  EXPECT_THAT(messages(at_once + "queue"), HasSubstr("at most 1 MiB"));
}

TEST(Recognising, GoesByContent) {
  for (const char* text : {"# a: b\nExecutable=x\n", "x = 1\nQUEUE\n", "include : common.sub\n",
                           "error: no\nqueue 2"}) {
    EXPECT_TRUE(is_submit_file(text)) << text;
  }
  for (const char* text :
       {"", "run: |\n  queue\n  output=1\n", "params: {queue: [1]}\n", "queue: 1\n", "lr = 1\n"}) {
    EXPECT_FALSE(is_submit_file(text)) << text;
  }
}

}  // namespace
}  // namespace muster::htcondor
