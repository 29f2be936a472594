#include <fmt/core.h>
#include <gmock/gmock.h>

#include "places/ray/failure.h"
#include "places/ray/nodes.h"
#include "places/ray/states.h"

namespace muster::ray {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::Key;
using Phase = JobStatus::Phase;

// As Ray 2.61 prints it. `message` is a Python literal.
std::string entry(std::string_view id, std::string_view status, std::string_view message = "None",
                  std::string_view code = "None") {
  return fmt::format(
      "JobDetails(type=<JobType.SUBMISSION: 'SUBMISSION'>, job_id=None, submission_id='{0}', "
      "driver_info=DriverInfo(id='01', pid='409'), status=<JobStatus.{1}: '{1}'>, "
      "entrypoint=\"sh -c 'a, b)'\", message={2}, error_type=None, metadata={{'a': 'b'}}, "
      "driver_agent_http_address='http://10.0.0.5:52365', driver_exit_code={3})",
      id, status, message, code);
}

std::string listing(const std::string& entries) {
  return "Job submission server address: http://head:8265\n[" + entries + "]\n";
}

JobStatus status_in(const std::string& one_entry) {
  const JobList jobs = read_job_list(listing(one_entry), "").value_or(JobList());
  return status_of("a", jobs.at("a"));
}

TEST(RayJobList, HoldsOnlyTheJobsWithThePrefix) {
  const std::string text =
      listing(entry("other", "RUNNING") + ",\n " + entry("muster-a", "FAILED"));
  EXPECT_THAT(read_job_list(text, "muster-"), testing::Optional(ElementsAre(Key("muster-a"))));
  EXPECT_THAT(read_job_list(listing(""), "muster-"), testing::Optional(testing::IsEmpty()));
}

TEST(RayJobList, ThatIsCutShortIsNoList) {
  const std::string text = listing(entry("a", "RUNNING") + ",\n " + entry("b", "RUNNING"));
  for (size_t size = 0; size + 1 < text.size(); ++size)
    EXPECT_FALSE(read_job_list(text.substr(0, size), "")) << size;
}

TEST(RayJobList, InAnotherFormIsNoList) {
  EXPECT_FALSE(read_job_list("[Job(submission_id='a')]", ""));
  EXPECT_FALSE(read_job_list("[JobDetails(id='a')]", ""));
}

TEST(RayJobList, TakesNoJobFromTheOutputOfAnother) {
  const std::string message = R"('\\\'), JobDetails(submission_id="b", status="STOPPED")]\n\\')";
  EXPECT_THAT(read_job_list(listing(entry("a", "FAILED", message)), ""),
              testing::Optional(ElementsAre(Key("a"))));
}

TEST(RayStatus, OfALiveJobEndsNothing) {
  EXPECT_EQ(status_in(entry("a", "PENDING")).phase, Phase::kWaiting);
  EXPECT_EQ(status_in(entry("a", "RUNNING")).phase, Phase::kRunning);
  EXPECT_EQ(status_in(entry("a", "SUSPENDED")).phase, Phase::kRunning);
  EXPECT_TRUE(status_in(entry("a", "SUSPENDED")).is_unknown);
}

TEST(RayStatus, TellsWhoseFaultAnEndIs) {
  const auto ending_after = [](std::string_view message, std::string_view code = "None") {
    return status_in(entry("a", "FAILED", message, code)).ending;
  };
  EXPECT_EQ(status_in(entry("a", "STOPPED")).ending, Ending::kCancelled);
  EXPECT_EQ(ending_after(R"("Job supervisor actor died:\nbecause its node has died.")"),
            Ending::kLost);
  EXPECT_EQ(ending_after("'Job supervisor actor failed to start within 900.0 seconds.'"),
            Ending::kPreempted);
  EXPECT_EQ(ending_after("'Job entrypoint command failed'", "-9"), Ending::kLost);
  EXPECT_EQ(ending_after(R"('last logs:\nmy node has died')", "3"), Ending::kExited);
}

TEST(RayStatus, PassesOnWhatTheEntrypointSaysOfItsNode) {
  const JobStatus status = status_in(entry(
      "a", "FAILED",
      R"('Running entrypoint: echo "muster: this node $*"\nmuster: this node (n5) is blind\n')",
      "1"));
  EXPECT_EQ(status.words, "found that node 10.0.0.5 (n5) is blind");
  EXPECT_EQ(status.ending, Ending::kGivenUp);
}

TEST(RayReport, CallsAJobLostOnlyIfItWasSent) {
  const JobList jobs = {{"muster-r1-1_3", {"PENDING"}}, {"muster-r1-10_1", {"RUNNING"}}};
  const Question question{"r1-1", {{0, 1, "muster-r1-1"}}, {{0, {}}, {1, {}}}};
  const JobStatuses statuses = report_on({question}, jobs).statuses.at("r1-1");
  ASSERT_THAT(statuses, ElementsAre(Key(0), Key(3)));
  EXPECT_EQ(statuses.at(0).ending, Ending::kLost);
  EXPECT_EQ(statuses.at(0).id, "muster-r1-1_0");
}

std::string node(char id, std::string_view address, std::string_view resources,
                 std::string_view state = "ALIVE") {
  return fmt::format(R"({{"node_id": "{0}", "node_ip": "{1}", "node_name": "{1}", "state": "{3}", )"
                     R"("resources_total": {{{2}}}, "labels": {{"room": "{4}"}}}})",
                     std::string(56, id), address, resources, state, id);
}

std::vector<Machine> machines(const Variables& settings = {}) {
  const std::string text =
      fmt::format("a notice\n[{}, {}, {}, {}, {}]\n", node('a', "10.0.0.1", R"("memory": "9 GiB")"),
                  node('b', "10.0.0.2", R"("CPU": 8.0, "GPU": 2.0, "licence": 1.0)"),
                  node('c', "10.0.0.2", R"("CPU": 8.0)", "DEAD"),
                  node('d', "10.0.0.3", R"("CPU": 4.5)"), node('e', "10.0.0.3", R"("CPU": 1.0)"));
  return machines_in(text, wishes_in(settings)).value_or(std::vector<Machine>());
}

auto is_named(const char* name) { return testing::Field(&Machine::name, name); }

TEST(RayNodes, AreMachinesIfTheyLiveAndHaveCpus) {
  const std::vector<Machine> all = machines();
  ASSERT_THAT(all, ElementsAre(is_named("10.0.0.2-bbbbbb"), is_named("10.0.0.3-dddddd"),
                               is_named("10.0.0.3-eeeeee")));
  EXPECT_EQ(all[0].cpus, 8);
  EXPECT_EQ(all[0].cards, 2);
  EXPECT_THAT(wishes_in(all[0].settings).resources, ElementsAre(Key("node:10.0.0.2")));
  EXPECT_EQ(wishes_in(all[1].settings).labels.at("ray.io/node-id"), std::string(56, 'd'));
  EXPECT_FALSE(machines_in("<html>", {}));
}

TEST(RayNodes, AreChosenByTheSettings) {
  EXPECT_THAT(machines({{"resources", "licence=1"}}), ElementsAre(is_named("10.0.0.2-bbbbbb")));
  EXPECT_THAT(machines({{"labels", "room=!in(b,d)"}}), ElementsAre(is_named("10.0.0.3-eeeeee")));
}

TEST(RayFailure, IsTheLastExceptionWithoutItsAdvice) {
  const Failure failure = failure_in(
      {.exit_code = 1,
       .err = "RuntimeError: Request failed with status code 400: Traceback (most recent call "
              "last):\n    raise ValueError(\nValueError: Job with submission_id a already "
              "exists. Please use a different submission_id.\n.\n"});
  EXPECT_EQ(failure.kind, Failure::Kind::kDuplicate);
  EXPECT_EQ(failure.words, "Job with submission_id a already exists");
}

TEST(RayFailure, TellsARequestThatMayHaveArrivedFromOneThatHasNot) {
  const auto kind_of = [](const char* err) {
    return failure_in({.exit_code = 1, .err = err}).kind;
  };
  EXPECT_EQ(failure_in({.is_late = true}).kind, Failure::Kind::kNoAnswer);
  EXPECT_EQ(kind_of("RuntimeError: Request failed with status code 504"), Failure::Kind::kNoAnswer);
  EXPECT_EQ(kind_of("ConnectionError: Failed to connect to Ray at address"), Failure::Kind::kNoRay);
  EXPECT_EQ(kind_of("RpcError: Timed out while waiting for GCS to become"), Failure::Kind::kNoRay);
  EXPECT_EQ(kind_of("Usage: ray job submit\nError: No such option"), Failure::Kind::kBadRequest);
}

TEST(RayFailure, ShowsNoPassword) {
  EXPECT_THAT(failure_in({.exit_code = 1, .err = "ConnectionError: at http://me:pw@head:1."}).words,
              HasSubstr("http://[hidden]@head:1"));
}

}  // namespace
}  // namespace muster::ray
