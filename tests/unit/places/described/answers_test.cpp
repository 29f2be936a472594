#include "places/described/answers.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "base/errors.h"
#include "places/described/cards.h"
#include "places/described/descriptions.h"
#include "places/described/job_ids.h"

namespace muster::described {
namespace {

using testing::ElementsAre;
using testing::IsEmpty;
using Verdict = Receipt::Verdict;

os::Answer said(std::string out) { return {.exit_code = 0, .out = std::move(out)}; }
os::Answer failed(std::string err) { return {.exit_code = 1, .err = std::move(err)}; }

// Such as "2 7.3 running", for each job of the submission.
std::vector<std::string> jobs_in(const Description& description, const Listing& listing,
                                 const std::string& text, const Question& question) {
  Report report = report_for(description, listing, said(text), {question});
  if (report.failure) return {"failure"};
  constexpr std::array kPhases = {"waiting", "held", "running", "over"};
  std::vector<std::string> jobs;
  for (const auto& [index, status] : report.statuses[question.name]) {
    jobs.push_back(fmt::format("{} {} {}", index, status.id,
                               status.ending != Ending::kExited
                                   ? name_of(status.ending)
                                   : kPhases.at(static_cast<size_t>(status.phase))));
  }
  return jobs;
}

std::string entry(int id, const std::string& name, const std::string& state,
                  const std::string& tasks = "") {
  return fmt::format(
      "<job_list state=\"x\">\n <JB_job_number>{}</JB_job_number>\n <JB_name>{}</JB_name>\n"
      " <state>{}</state>\n <slots>1</slots>\n{}</job_list>\n",
      id, name, state, tasks.empty() ? "" : " <tasks>" + tasks + "</tasks>\n");
}

std::vector<std::string> in_queue(const std::string& entries, const Question& question = {"b-1"}) {
  const Description grid = gridengine();
  return jobs_in(grid, grid.list, entries + "</job_info>\n", question);
}

TEST(GridEngineAnswers, AnArrayIsFoundByNameWithItsRangesOfIndices) {
  EXPECT_THAT(in_queue(entry(5, "c.b-10", "r") + entry(7, "c.b-1", "dr", "2") +
                       entry(7, "c.b-1", "hqw", "3-5:2,8") + entry(9, "c.b-1.9", "Eqw")),
              ElementsAre("1 7.2 running", "2 7.3 held", "4 7.5 held", "7 7.8 held", "8 9 lost"));
}

TEST(GridEngineAnswers, OnlyTheJobThatHasClaimedItsTasksCounts) {
  EXPECT_THAT(
      in_queue(entry(7, "c.b-1", "r") + entry(8, "c.b-1", "Eqw"), {"b-1", {}, {{0, {"7"}}}}),
      ElementsAre("0 7 running"));
}

TEST(GridEngineAnswers, AJobInAnUnknownStateLives) {
  EXPECT_THAT(in_queue(entry(7, "c.b-1", "zz")), ElementsAre("0 7 running"));
}

TEST(GridEngineAnswers, AListThatMayHideAJobSaysNothing) {
  const Description grid = gridengine();
  EXPECT_THAT(in_queue(""), IsEmpty());
  EXPECT_THAT(jobs_in(grid, grid.list, "", {"b-1"}), ElementsAre("failure"));
  EXPECT_THAT(in_queue("<name>c.b-1</name>\n"), ElementsAre("failure"));
  EXPECT_TRUE(report_for(grid, grid.list, {.exit_code = 1, .out = "</job_info>"}, {}).failure);
  EXPECT_THROW(in_queue(entry(7, "c.b-1", "r", "1-x")), Error);
}

TEST(GridEngineAnswers, TheLastRecordOfAJobTellsItsEnding) {
  const auto record = [](const char* index, const char* failure) {
    return fmt::format("====\njobname  c.b-1  \njobnumber  7  \ntaskid  {}\nfailed  {}\n", index,
                       failure);
  };
  const Description grid = gridengine();
  EXPECT_THAT(
      jobs_in(grid, grid.history,
              record("undefined", "25  : rescheduling") + record("undefined", "100 : a"), {"b-1"}),
      ElementsAre("0 7 cancelled"));
}

TEST(GridEngineAnswers, AFailedSubmissionIsJudgedByItsWords) {
  const auto verdict = [](const os::Answer& answer) {
    return receipt_for(gridengine(), answer, false).verdict;
  };
  const auto unable = [](const std::string& why) { return failed("Unable to run job: " + why); };
  EXPECT_EQ(verdict(unable("unable to send message to qmaster using port 1")), Verdict::kLater);
  EXPECT_EQ(verdict(unable("job rejected: only 1 jobs are allowed per user")), Verdict::kTooMany);
  EXPECT_EQ(verdict(unable("failed receiving gdi request response")), Verdict::kMaybe);
  EXPECT_EQ(verdict(unable("unknown resource \"foo\"")), Verdict::kRefused);
  EXPECT_EQ(verdict({.is_late = true}), Verdict::kMaybe);
  EXPECT_EQ(verdict(failed("ask the helpdesk")), Verdict::kUnclear);
  EXPECT_EQ(verdict(said("12 hours to maintenance\n")), Verdict::kUnclear);
  EXPECT_EQ(receipt_for(gridengine(), said("12 hours to go\n7.1-9:1\n"), true).text, "7");
}

TEST(PbsAnswers, TheManualsDescriptionReadsThem) {
  const Description pbs = from_manual("pbs");
  EXPECT_EQ(receipt_for(pbs, said("12.server\n"), false).text, "12");
  EXPECT_EQ(receipt_for(pbs, said("13[].server\n"), true).text, "13[]");
  const auto job = [](const char* id, const char* name, const char* state) {
    return fmt::format(
        "Job Id: {}.server\n    Job_Name = {}\n    Job_Owner = me@login\n    job_state = {}\n"
        "    queue = workq\n\n",
        id, name, state);
  };
  const std::string list = job("12", "c.b-2", "H") + job("13[]", "c.b-1", "B") +
                           job("13[1]", "c.b-1", "X") + job("13[2]", "c.b-1", "R") +
                           job("13[3]", "c.b-1", "Q");
  EXPECT_THAT(jobs_in(pbs, pbs.list, list, {"b-1", {{0, 3, "13[]"}}}),
              ElementsAre("0 13[].1 over", "1 13[].2 running", "2 13[].3 waiting"));
  EXPECT_THAT(jobs_in(pbs, pbs.list, list, {"b-2"}), ElementsAre("0 12 held"));
  EXPECT_THAT(words_for_ids(pbs, {"12", "13[].2", "14[]", "14[].1"}),
              ElementsAre("12", "13[2]", "14[]"));
}

TEST(LsfAnswers, TheManualsDescriptionReadsThem) {
  const Description lsf = from_manual("lsf");
  EXPECT_EQ(receipt_for(lsf, said("Job <13> is submitted to queue <normal>.\n"), true).text, "13");
  const std::string list = "12 0 PSUSP c.b-2\n13 1 RUN c.b-1[1]\n13 2 PEND c.b-1[2]\n";
  EXPECT_THAT(jobs_in(lsf, lsf.list, list, {"b-1"}),
              ElementsAre("0 13.1 running", "1 13.2 waiting"));
  EXPECT_THAT(jobs_in(lsf, lsf.list, list, {"b-2"}), ElementsAre("0 12 held"));
  EXPECT_FALSE(report_for(lsf, lsf.list, failed("No unfinished job found\n"), {}).failure);
  EXPECT_TRUE(report_for(lsf, lsf.list, failed("LSF is down. Please wait ...\n"), {}).failure);
  EXPECT_THAT(jobs_in(lsf, lsf.history, "13 1 -\n13 2 TERM_OWNER: job killed by owner\n",
                      {"b-1", {{0, 2, "13"}}}),
              ElementsAre("1 13.2 cancelled"));
  EXPECT_THAT(words_for_ids(lsf, {"13.2"}), ElementsAre("13[2]"));
}

TEST(CardNames, OnlyNumbersAndUuidsNameCards) {
  EXPECT_EQ(devices_named("gpu0 gpu12"), "0,12");
  EXPECT_EQ(devices_named("GPU-ab-1,3"), "GPU-ab-1,3");
  for (const char* other : {"", "1.000000", "left"}) EXPECT_EQ(devices_named(other), std::nullopt);
}

}  // namespace
}  // namespace muster::described
