// muster.flags and muster.overrides: which parameters they pass, and in what form.
#include "formats/native/campaign_folder.h"

namespace muster::native {
namespace {

using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

class Options : public CampaignFolder {
 protected:
  Words flags(const std::string& params, const Words& overrides = {}) const {
    return read("params: " + params + "\nrun: [p, '{{muster.flags}}']", overrides).arguments();
  }
  Words overrides(const std::string& params, const Words& overrides = {}) const {
    return read("params: " + params + "\nrun: [p, '{{muster.overrides}}']", overrides).arguments();
  }
};

TEST_F(Options, ComeInTheFilesOrderAndAsTyped) {
  const char* params = "{twice: '{{2 * n}}', lr: [1e-3], n: 010}";
  EXPECT_THAT(flags(params), ElementsAre("--twice=20|--lr=1e-3|--n=010"));
  EXPECT_THAT(overrides(params), ElementsAre("twice=20|lr=1e-3|n=010"));
}

TEST_F(Options, OnlyTrueIsAFlagWhileHydraGetsEveryValue) {
  const char* params = "{x: [True, false, ~, 'FALSE', '', 0]}";
  EXPECT_THAT(flags(params), ElementsAre("--x", "", "", "--x=FALSE", "--x=", "--x=0"));
  EXPECT_THAT(overrides(params),
              ElementsAre("x=true", "x=false", "x=null", "x='FALSE'", "x=''", "x=0"));
}

TEST_F(Options, CountAsUsingTheParameters) {
  EXPECT_THAT(read("params: {a: [1, 2], b: [3, 4]}\nrun: p {{muster.flags}}").warnings(),
              IsEmpty());
  EXPECT_THAT(read("params: {_a: [1, 2]}\nrun: p {{muster.flags}}").warnings(),
              HasSubstr("nothing uses it"));
}

TEST_F(Options, AreWordsOfAScript) {
  EXPECT_THAT(read("params: {a: 'x y', b: false}\nrun: p {{muster.flags}} z").arguments(),
              ElementsAre(testing::EndsWith("|p '--a=x y' z")));
}

TEST_F(Options, TextThatHydraWouldMisreadIsQuoted) {
  const std::pair<std::string, std::string> cases[] = {
      {"data/a-1.csv", "data/a-1.csv"},
      {"'a,b'", "'a,b'"},
      {"'a b=c'", "'a b=c'"},
      {"'[a]'", "'[a]'"},
      {"'3.10'", "'3.10'"},
      {"2024_01", "'2024_01'"},
      {"1_000", "1_000"},
      {"inf", "inf"},
      {"'inf'", "'inf'"},
      {"'2_024'", "'2_024'"},
      {"-.inf", "-inf"},
      {"Nan", "'Nan'"},
      {"\"it's\"", R"('it\'s')"},
      {"'${x}'", R"('\${x}')"},
      {R"('a\')", R"('a\\')"},
  };
  for (const auto& [typed, passed] : cases)
    EXPECT_THAT(overrides("{x: " + typed + "}"), ElementsAre("x=" + passed));
}

TEST_F(Options, ADerivedNumberReachesHydraAsItsSourceDoes) {
  EXPECT_THAT(overrides("{f: 10_000, g: '{{f}}'}"), ElementsAre("f=10_000|g=10_000"));
}

TEST_F(Options, AMapPassesEachFieldUnderItsWholeName) {
  const char* params = "{model: [{name: a, enc: {dim: 8}, enc2.dim: 4, bias: false}]}";
  EXPECT_THAT(flags(params), ElementsAre("--model.name=a|--model.enc.dim=8|--model.enc2.dim=4"));
}

TEST_F(Options, ARowPassesItsFilledCellsUnderTheirHeadings) {
  write("t.csv", "optim.lr,batch-size,optim,top k,_note,dims\n0.1,,sgd,5,x,\"[1, 2]\"\n");
  EXPECT_THAT(overrides("{trial: {csv: t.csv}}"),
              ElementsAre("optim.lr=0.1|optim=sgd|top_k=5|dims=[1, 2]"));
}

TEST_F(Options, OneThatWouldBePassedTwiceIsRefused) {
  write("t.csv", "lr,wd\n0.1,0\n");
  EXPECT_THAT(read("params: {t: {csv: t.csv}, lr: 1}\nrun: p {{muster.flags}}").error().text,
              HasSubstr("both 't' and 'lr' would pass 'lr'"));
}

TEST_F(Options, AListIsSeveralArgumentsOrOneOfHydrasLists) {
  const char* params = "{x: [[64, 32], [-a], [], [[1], {k: 'a b', n: ~}]]}";
  EXPECT_THAT(flags(params),
              ElementsAre("--x|64|32", "--x=-a", "--x", R"(--x=[[1],{"k":"a b","n":null}])"));
  EXPECT_THAT(overrides(params),
              ElementsAre("x=[64,32]", "x=[-a]", "x=[]", "x=[[1],{k:'a b',n:null}]"));
  EXPECT_THAT(flags("{x: [[-1e-3, 1e-3, -2]]}"), ElementsAre("--x|-0.001|1e-3|-2"));
  EXPECT_THAT(read("params: {x: [[a, --b]]}\nrun: p {{muster.flags}}").error().text,
              HasSubstr("would take '--b' in the list 'x' for a flag"));
}

TEST_F(Options, AListFromTheCommandLineReachesHydraAsOneUnlessItIsQuoted) {
  EXPECT_THAT(overrides("{x: [1]}", {"x=[64,32],'[1]'"}), ElementsAre("x=[64,32]", "x='[1]'"));
  EXPECT_THAT(overrides("{x: [1]}", {"x=[cuda:0,s3://b]"}), ElementsAre("x=[cuda:0,s3://b]"));
}

TEST_F(Options, KeepAProgramsOwnSpelling) {
  const char* params = "{batch-size: [8], +db/x: a, l.0.dim: '{{batch_size}}'}";
  EXPECT_THAT(flags(params), ElementsAre("--batch-size=8|--db/x=a|--l.0.dim=8"));
  EXPECT_THAT(overrides(params, {"batch_size=4"}), ElementsAre("batch-size=4|+db/x=a|l.0.dim=4"));
  EXPECT_THAT(read("params: {a-b: 1, a_b: 2}\nrun: p {{muster.flags}}").error().text,
              HasSubstr("would both be called 'a_b'"));
  EXPECT_THAT(
      read("params: {a-b: [1], c: [2]}\nover: a-b\nrun: [p, '{{muster.flags}}']").arguments(),
      ElementsAre("--a-b=1"));
  EXPECT_THAT(read("params: {a-b: 1}\nrun: p {{muster.flags}} {{a-b}}").said(),
              HasSubstr("write a_b"));
  EXPECT_THAT(read("params: {a-b: 1}\nrun: p").error().hint, HasSubstr("call it 'a_b'"));
}

TEST_F(Options, LeaveOutRepeatsAndPrivateNames) {
  const Reading reading = read(R"(
    params: {_pair: [{a: 1}], a: "{{_pair.a}}", _target_: T}
    repeats: 2
    run: [p, "{{muster.overrides}}"]
  )");
  EXPECT_THAT(reading.arguments(), ElementsAre("a=1|_target_=T", "a=1|_target_=T"));
}

TEST_F(Options, AStepPassesWhatItVariesOverAndTheConstantsAndThenItsOwn) {
  const Reading reading = read(R"(
    params: {a: [1], b: [2], c: 3, a2: "{{2 * a}}", b2: "{{2 * b}}"}
    steps:
      s: {over: [a], params: {own: [4], c: 5}, run: [p, "{{muster.flags}}"]}
      t: {over: [], run: [p, "{{muster.flags}}"]}
  )");
  EXPECT_THAT(reading.arguments(), ElementsAre("--a=1|--a2=2|--own=4|--c=5", "--c=3"));
}

TEST_F(Options, WhatOnlyACommandKnowsIsPassedByTheStepsThatCanKnowIt) {
  const Reading reading = read(R"(
    params: {out: "{{dir}}/m", gain: "{{train.loss}}", n: 1, all: "{{muster.flags}}"}
    steps:
      train: {run: [p, "{{all}}"], metrics: {loss: x}}
      test: {needs: train, run: [p, "{{muster.flags}}"]}
  )");
  EXPECT_THAT(reading.arguments(),
              ElementsAre("--out=/run-folder/1/m|--n=1",
                          "--out=/run-folder/2/m|--gain={{train.loss}}|--n=1"));
  EXPECT_THAT(reading.resolve("test", {{"train: loss", 0.5}}).argv,
              ElementsAre("p", "--out=/run-folder/2/m", "--gain=0.5", "--n=1"));
}

using DottedNames = CampaignFolder;

TEST_F(DottedNames, AreParametersOfTheirOwn) {
  const Reading reading = read(R"(
    params:
      optim.wd: "{{ optim.lr * 2 }}"
      optim.lr: [1, 2, 3]
      optim.out: "{{dir}}"
      data.split: [a, b]
      net.enc: [{name: x, dim: 4}]
    where: optim.lr < 3 and data.split.upper() == 'A'
    run: [p, "{{optim.wd}}", "{{net.enc}}{{net.enc.dim}}", "{{optim.out}}", "{{data.split}}"]
  )",
                               {"optim.lr=2,3"});
  EXPECT_THAT(reading.arguments(), ElementsAre("4|x4|/run-folder/1|a"));
  EXPECT_THAT(reading.labels(), ElementsAre("main optim.lr=2 data.split=a net.enc=x"));
  EXPECT_THAT(reading.warnings(), IsEmpty());
}

TEST_F(DottedNames, WithOneStartAreMatchedApartBetweenSteps) {
  const Reading reading = read(R"(
    params: {o.lr: [1, 2], o.wd: [3, 4]}
    steps:
      train: {run: [p]}
      mean: {needs: train, over: [o.lr], run: [p, "{{o.lr}}", "{{train.o.wd}}"]}
  )");
  EXPECT_THAT(reading.needs_of("mean o.lr=2"),
              ElementsAre("train o.lr=2 o.wd=3", "train o.lr=2 o.wd=4"));
  EXPECT_EQ(reading.arguments().back(), "2|3|4");
}

TEST_F(DottedNames, DecideGpuMemoryAndFormulas) {
  const Reading reading = read(R"(
    params: {m.a.size: [1, 2], m.a.lr: [3, 4], loss.name: x}
    gpu_memory: auto
    gpu_memory_by: m.a.lr
    metrics: {loss: x, scaled: {formula: loss * m.a.size * len(loss.name)}}
    results: {group_by: m.a.lr, derive: {d: m.a.lr * 2}}
    run: p {{muster.flags}}
  )");
  const std::vector<Request> requests = reading.requests();
  EXPECT_EQ(requests[0].gpu.profile, requests[2].gpu.profile);
  EXPECT_NE(requests[0].gpu.profile, requests[1].gpu.profile);
  EXPECT_EQ(reading.campaign().kinds.back().metrics[1].formula, "loss * (2) * len(('x'))");
}

TEST_F(DottedNames, OfColumnsStayAsTheyWereUnlessTheCampaignUsesTheDots) {
  write("t.csv", "optim.lr,n\n0.1,1\n");
  const auto first_name = [&](const std::string& hole) {
    const Reading reading = read("params: {t: {csv: t.csv}}\nrun: p {{" + hole + "}}");
    return reading.points().at(0).rbegin()->first;
  };
  EXPECT_EQ(first_name("t.n"), "t.optim_lr");
  EXPECT_EQ(first_name("t.optim_lr"), "t.optim_lr");
  EXPECT_EQ(first_name("t.optim.lr"), "t.optim.lr");
  EXPECT_EQ(first_name("muster.flags"), "t.optim_lr");
}

TEST_F(DottedNames, OfFieldsKeepTheirStartInALabel) {
  EXPECT_THAT(read("params: {m: [{opt.lr: 1, sched.lr: 2, net.name: a}]}\nrun: p").labels(),
              ElementsAre("main opt.lr=1 sched.lr=2 net=a"));
}

TEST_F(DottedNames, ThatClashAreRefused) {
  const BadLine lines[] = {
      {"  optim.lr: 1", "optim.lr", "a field of the parameter 'optim'"},
      {"  train.lr: 1", "train.lr", "a value of the step 'train'"},
      {"  muster.x: 1", "muster.x", "built-in name 'muster'"},
      {"  a..b: 1", "a..b", "cannot be the name"},
      {"  a.if: 1", "a.if", "a word of the expression language"},
      {"  m: [{a: 1, a.b: 2}]", "a.b", "beside the field 'a'"},
      {"  x: '{{data}}'", "data", "whole name, as in data.size"},
      {"  x: '{{data.sise}}'", "data.sise", "did you mean 'data.size'"},
  };
  for (const BadLine& bad : lines)
    expect_refusal("steps: {train: {run: p}}\nparams:\n  optim: a\n  data.size: 1\n", bad);
}

TEST_F(DottedNames, AStepMustVaryOverTheOneThatItUses) {
  const Message error =
      read("params: {o.a: [1], o.b: [2]}\nover: o.a\nrun: p {{o.a}} {{o.b}}").error();
  EXPECT_THAT(error.text, AllOf(HasSubstr("does not vary over"), HasSubstr("'o.b'")));
}

}  // namespace
}  // namespace muster::native
