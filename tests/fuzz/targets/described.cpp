// Descriptions of clusters, and then, after a form feed, what their commands answer.
#include "fuzz/harness.h"
#include "places/described/answers.h"
#include "places/described/cards.h"
#include "places/described/catalogue.h"
#include "places/described/job_ids.h"
#include "places/described/job_script.h"
#include "places/described/submit_command.h"

namespace muster::fuzz {
namespace {

void read_answers(const described::Description& description, const std::string& text) {
  require(described::receipt_for(description, {.exit_code = 1, .out = text}, false).verdict !=
              Receipt::Verdict::kAccepted,
          "no notice turns a failure into a job");
  const os::Answer answer{.exit_code = 0, .out = text};
  const Receipt receipt = described::receipt_for(description, answer, true);
  require(receipt.verdict != Receipt::Verdict::kAccepted ||
              (!described::job_number(receipt.text).empty() &&
               described::without_index(receipt.text) == receipt.text),
          "a submission's id has a number and no index");

  for (const described::Listing* listing : {&description.list, &description.history}) {
    const Report report = described::report_for(description, *listing, answer,
                                                {{"b-1", {{0, 10, "7"}}, {{2, {"7.3"}}}}, {"b-2"}});
    require(!report.failure || report.statuses.empty(), "a failure is no news of a job");
    for (const auto& [name, statuses] : report.statuses) {
      for (const auto& [job, status] : statuses) {
        require(job >= 0 && job < described::kLargestArray, "a job's index is within an array");
        require(!described::job_number(status.id).empty(), "a job has a number");
      }
    }
  }
}

void prepare_submission(const described::Description& description) {
  Submission submission;
  JobTask task;
  task.orders.resize(1);
  submission.jobs.assign(3, {task});
  for (const Delivery& delivery : {Delivery{submission, 0, 3}, Delivery{submission, 2, 3, {"7"}}}) {
    described::job_script(description, delivery);
    described::submit_words(description, delivery);
  }
  described::words_for_ids(description, {"7", "8.1"});
}

}  // namespace

void try_input(std::string_view input) {
  const auto file = std::make_shared<const SourceFile>(
      SourceFile{"config.yaml", std::string(take_until(input, '\f'))});
  Diagnostics diagnostics;
  const yaml::Node clusters = yaml::parse(file, diagnostics).value_or(yaml::Node());
  for (const auto& description : described::read_catalogue(clusters, {"slurm"}, diagnostics)) {
    succeeds([&] { read_answers(description, std::string(input)); });
    succeeds([&] { prepare_submission(description); });
  }
  check(diagnostics);
  described::devices_named(input);
}

}  // namespace muster::fuzz
