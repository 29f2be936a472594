#include "places/described/job_script.h"

#include <cstdlib>

#include <fmt/core.h>

#include "base/strings.h"
#include "os/process.h"
#include "places/cluster/protocol/saved_environment.h"
#include "text/shell.h"

namespace muster::described {
namespace {

constexpr const char* kTermsVariable = "MUSTER_JOB_TERMS";

std::string terms_line(const Description& description, const Submission& submission) {
  const auto variable = [](const std::string& name) {
    return name.empty() ? "" : fmt::format("${{{}-}}", name);
  };
  const Duration limit =
      submission.given_time.value_or(description.longest_time.value_or(Duration()));
  return fmt::format(
      "export {}=\"began=$(date +%s);seconds={};cpus={};gpus={};whole_node={:d};requeue={};"
      "cards={}\"\n",
      kTermsVariable, limit / std::chrono::seconds(1), variable(description.inside.cpus),
      submission.request.gpu.count, description.whole_nodes, description.inside.requeue.value_or(0),
      variable(description.inside.cards));
}

std::string identity_lines(const Description& description, const Delivery& delivery) {
  std::string lines = fmt::format(
      "muster_id=${{{0}%%[!0-9]*}}\n: \"${{muster_id:?{0} does not hold the number of the "
      "job}}\"\n",
      description.inside.id);
  if (delivery.to - delivery.from == 1)
    return lines + fmt::format("muster_index={}\n", delivery.from);
  return lines + fmt::format("muster_index=$((${{{0}:?}} - 1))\nmuster_id+={1}${0}\n",
                             description.inside.index, shell_quote(description.array.suffix + "."));
}

// PBS sets it to the CPUs of the job as a whole.
std::string line_to_forget_threads(const Description& description, const Submission& submission) {
  const std::string& cpus = description.inside.cpus;
  if (cpus.empty() || submission.sample().order().threads == Threads::kUntouched) return "";
  return fmt::format("[[ $OMP_NUM_THREADS != \"${}\" ]] || unset OMP_NUM_THREADS\n", cpus);
}

}  // namespace

std::string script_path(const Delivery& delivery) {
  const Submission& submission = delivery.submission;
  const bool is_part = delivery.to - delivery.from == 1 && submission.jobs.size() > 1;
  return fmt::format("{}/job{}.sh", submission.folder(),
                     is_part ? fmt::format("-{}", delivery.from) : "");
}

std::string job_script(const Description& description, const Delivery& delivery) {
  const Submission& submission = delivery.submission;
  const std::string folder = shell_quote(submission.folder());
  // No `exec` of Muster: if only that is killed, the cluster must not record a job that it has
  // killed itself. The trap has the script wait for Muster, which gets the same signals.
  return fmt::format(
      "#!/bin/bash\ncd {0} && exec >>output.log 2>&1 || exit 1\n{1}{2}{3}{4}"
      "trap : HUP INT TERM USR1 USR2 XCPU\n{5} job {0} \"$muster_index\" \"$muster_id\"\n",
      folder, identity_lines(description, delivery), terms_line(description, submission),
      line_to_forget_threads(description, submission) +
          restoration_lines(submission.folder(), Precedence::kCluster),
      setup_lines(submission), shell_quote(submission.program));
}

JobTerms take_job_terms(std::string id, int index) {
  const std::string text = os::variable(kTermsVariable).value_or("");
  ::unsetenv(kTermsVariable);
  JobTerms terms{std::move(id), index};
  for (const std::string_view term : split(text, ';')) {
    const std::string_view name = term.substr(0, term.find('='));
    const std::string_view value = term.substr(std::min(name.size() + 1, term.size()));
    if (name == "cards") terms.cards = value;
    const int64_t number = parse_integer(value).value_or(0);
    if (number <= 0) continue;
    if (name == "began") terms.began = Timestamp(std::chrono::seconds(number));
    if (name == "seconds") terms.time_limit = std::chrono::seconds(number);
    if (name == "cpus") terms.cpus = static_cast<int>(number);
    if (name == "gpus") terms.gpus = static_cast<int>(number);
    if (name == "whole_node") terms.has_whole_node = true;
    if (name == "requeue") terms.requeue_code = static_cast<int>(number);
  }
  return terms;
}

}  // namespace muster::described
