#include "formats/htcondor/corpus.h"

#include <algorithm>
#include <cstdlib>
#include <map>

#include <gmock/gmock.h>

#include "formats/htcondor/classad/evaluator.h"
#include "formats/htcondor/submitted.h"
#include "os/file.h"
#include "os/folder_entries.h"
#include "os/path.h"
#include "text/json.h"

namespace muster::htcondor {
namespace {

using classad::Expression;

// The same for expressions that differ only in blanks, parentheses and case.
std::string shape_of(const Expression& node) {
  if (!node) return "(absent)";
  if (node->kind == classad::Node::Kind::kGroup) return shape_of(node->operands.front());
  std::string shape = fmt::format("{}:{}:{}(", static_cast<int>(node->scope), to_lower(node->name),
                                  node->value.literal());
  for (const Expression& operand : node->operands) shape += shape_of(operand) + ",";
  return shape + ")";
}

std::vector<std::string> texts_of(const Json& list) {
  std::vector<std::string> texts;
  for (const Json& item : list.items) texts.push_back(item.text);
  return texts;
}

// HTCondor keeps its transfer lists in the ad, and sends an image file along under its bare name.
classad::Ad with_transfers(const Job& job, classad::Ad ad) {
  std::vector<std::string> inputs = job.order.transfer.inputs;
  if (job.image.starts_with('/')) {
    inputs.emplace_back(job.text_of("container_image"));
    ad.set("ContainerImage", classad::Value::string(std::string(os::name_of(job.image))));
  }
  ad.set("TransferInput", classad::Value::string(join(inputs, ",")));
  ad.set("TransferOutput",
         classad::Value::string(join(job.order.transfer.outputs.value_or(inputs), ",")));
  return ad;
}

void expect_files(const Job& job, const Json& expected, const std::string& folder) {
  const JobOrder& order = job.order;
  const std::string iwd = os::normal_path(os::join_path(folder, expected.find("iwd")->text));
  EXPECT_EQ(order.initial_folder, iwd);
  EXPECT_EQ(order.executable, expected.find("executable")->text);
  for (const auto& [key, path] : {std::pair("in", order.input),
                                  {"out", order.output},
                                  {"err", order.error},
                                  {"log", order.log}}) {
    const std::string& written = expected.find(key)->text;
    EXPECT_EQ(os::normal_path(path), os::normal_path(written.empty() || written == "/dev/null"
                                                         ? ""
                                                         : os::join_path(iwd, written)))
        << key;
  }
}

void expect_environment(const Job& job, const Json& expected, const std::string& folder) {
  std::map<std::string, std::string> ours(job.environment.begin(), job.environment.end());
  for (const auto& entry : Variables{
           {"HOME", "/home/user"}, {"USER", "user"}, {"PATH", "/usr/bin:/bin"}, {"PWD", folder}}) {
    if (is_inherited(job.order, entry.first)) ours.insert(entry);
  }
  std::map<std::string, std::string> theirs;
  for (size_t i = 0; i < expected.keys.size(); ++i)
    theirs[expected.keys[i]] = expected.items[i].text;
  EXPECT_EQ(ours, theirs);
}

void expect_attributes(const Job& job, const classad::Ad& own, const Json& expected,
                       const std::vector<std::string>& varies) {
  const classad::Ad ad = with_transfers(job, own);
  for (const auto& [key, attribute] : {std::pair("request_cpus", "RequestCpus"),
                                       {"request_gpus", "RequestGPUs"},
                                       {"request_memory_mb", "RequestMemory"},
                                       {"request_disk_kb", "RequestDisk"}}) {
    EXPECT_EQ(classad::evaluate_attribute(attribute, {&ad}).number().value_or(0),
              expected.find(key)->number)
        << key;
  }
  EXPECT_EQ(job.text_of("requirements"), expected.find("requirements")->text);
  for (const char* group : {"custom", "ad"}) {
    const Json& attributes = *expected.find(group);
    for (size_t i = 0; i < attributes.keys.size(); ++i) {
      const std::string& name = attributes.keys[i];
      ASSERT_TRUE(ad.find(name)) << name;
      if (std::ranges::count(varies, fmt::format("{}.{}", group, name)) > 0) continue;
      EXPECT_EQ(shape_of(ad.find(name)), shape_of(classad::parse(attributes.items[i].text)))
          << name;
    }
  }
  const auto is_custom = [](const Setting& setting) {
    return !attribute_in(setting.macro->name).empty();
  };
  EXPECT_EQ(std::ranges::count_if(job.settings, is_custom),
            std::ssize(expected.find("custom")->keys));
}

void check_case(const std::string& folder) {
  ::setenv("PWD", folder.c_str(), 1);
  const Json expected =
      parse_json(replace_all(os::read_file(folder + "/expected.json").value(), "{case}", folder))
          .value();
  const Submitted submitted(os::read_file(folder + "/job.sub").value(), folder);
  ASSERT_EQ(submitted.diagnostics.has_errors(), expected.find("error") != nullptr)
      << submitted.diagnostics.render();
  if (expected.find("error") != nullptr) return;

  const std::vector<Json>& jobs = expected.find("jobs")->items;
  const auto varies = expected.find("varies") != nullptr ? texts_of(*expected.find("varies"))
                                                         : std::vector<std::string>();
  ASSERT_EQ(submitted.jobs.size(), jobs.size());
  for (size_t i = 0; i < jobs.size(); ++i) {
    const Job& job = submitted.jobs[i];
    EXPECT_EQ(job.order.id.cluster, jobs[i].find("cluster")->number);
    EXPECT_EQ(job.order.id.process, jobs[i].find("proc")->number);
    EXPECT_EQ(job.arguments, texts_of(*jobs[i].find("argv")));
    expect_files(job, jobs[i], folder);
    expect_environment(job, *jobs[i].find("env"), folder);
    expect_attributes(job, submitted.ads[i], jobs[i], varies);
  }
}

TEST(SubmitCorpus, EveryFileGivesTheJobsThatHtcondorGave) {
  const std::string corpus = htcondor_corpus();
  if (!os::exists(corpus)) GTEST_SKIP() << "there is no " << corpus;
  ::setenv("HOME", "/home/user", 1);
  ::setenv("USER", "user", 1);
  for (const char* name : {"GITHUB_TAG", "UNSET"}) ::unsetenv(name);
  int count = 0;
  for (const std::string& name : os::list_folder(corpus)) {
    if (!os::is_folder(os::join_path(corpus, name))) continue;
    SCOPED_TRACE(name);
    check_case(os::join_path(corpus, name));
    ++count;
  }
  EXPECT_GE(count, 35);
}

}  // namespace
}  // namespace muster::htcondor
