#include "places/ray/entrypoint.h"

#include <fmt/core.h>

#include "base/strings.h"
#include "places/cluster/protocol/saved_environment.h"
#include "places/ray/settings.h"
#include "places/ray/states.h"
#include "text/json.h"
#include "text/shell.h"

namespace muster::ray {
namespace {

// `ray job stop` signals a job and all its descendants, and by default kills them 3 seconds later.
constexpr const char* kRuntimeEnv = R"({"env_vars":{"RAY_JOB_STOP_WAIT_TIME_S":"30"}})";

// It is given the submission's folder, the copy of Muster and the job's index. No other run has a
// folder of that name. On NFS a listing makes a new folder show. It is one line, since Ray repeats
// it among the few lines of output that come back.
std::string node_check() {
  return fmt::format(
      R"(unfit() {{ echo "{}($(uname -n)) $*"; exit 1; }}; )"
      R"(for try in 1 2 3; do [ -e "$1" ] || {{ sleep 1; ls "${{1%/*}}" >/dev/null 2>&1; }}; done; )"
      R"([ -e "$1" ] || unfit "does not see the run folder [mount it there at the same path]"; )"
      R"([ -r "$1/environment" ] && [ -w "$1" ] || )"
      R"(unfit "may not read and write the run folder as user $(id -u) [start Ray as yourself]"; )"
      R"(said=$({{ bash -c : && "$2" --version; }} 2>&1) || )"
      R"(unfit "cannot run Muster: $(echo "$said" | head -n 1) [use its packaged build]"; )"
      R"(exec bash "$1/job.sh" "$3")",
      kUnfitMark);
}

// Ray has set the first few for drivers of its own.
// With RAY_ADDRESS=local, a task that uses Ray does not wait for the CPUs that its worker holds.
constexpr const char* kRaysVariables =
    R"(unset OMP_NUM_THREADS PYTHONUNBUFFERED PYTHONBREAKPOINT RAY_JOB_CONFIG_JSON_ENV_VAR
unset RAY_AUTH_TOKEN RAY_JOB_HEADERS RAY_API_SERVER_ADDRESS
export RAY_ADDRESS=local
cd "$PWD" 2>/dev/null || cd /
)";

void add_wishes(const Wishes& wishes, std::vector<std::string>& words) {
  if (!wishes.resources.empty()) {
    JsonWriter json(words.emplace_back("--entrypoint-resources="));
    json.begin_object();
    for (const auto& [name, amount] : wishes.resources) json.key(name).number(amount);
    json.end_object();
  }
  if (!wishes.labels.empty()) {
    JsonWriter json(words.emplace_back("--entrypoint-label-selector="));
    json.begin_object();
    for (const auto& [name, selector] : wishes.labels) json.key(name).string(selector);
    json.end_object();
  }
}

}  // namespace

std::vector<std::string> submit_arguments(const Submission& submission, int job) {
  const Request& request = submission.request;
  std::vector<std::string> words = {
      "job",
      "submit",
      "--no-wait",
      "--submission-id=" + job_id(submission_id(submission.name), job),
      fmt::format("--entrypoint-num-cpus={}", request.cpus),
      fmt::format("--entrypoint-num-gpus={}", request.gpu.count)};
  if (request.memory > Bytes{})
    words.push_back(fmt::format("--entrypoint-memory={}", request.memory.count));
  add_wishes(wishes_in(submission.settings), words);
  // Ray gives the words to a shell, which without `exec` would stand between it and the job.
  words.insert(words.end(), {fmt::format("--runtime-env-json={}", kRuntimeEnv), "--", "exec", "sh",
                             "-c", node_check(), submission.title, submission.folder(),
                             submission.program, std::to_string(job)});
  return words;
}

std::string job_script(const Submission& submission) {
  const std::string folder = shell_quote(submission.folder());
  // Ray hides no card from a job that asks for none.
  const char* cards = submission.request.gpu.is_wanted() ? "" : "export CUDA_VISIBLE_DEVICES=\n";
  return fmt::format(
      "#!/bin/bash\nexec >>{0}/output.log 2>&1\n{1}{2}{3}exec {4} job {0} \"$1\" {5}_\"$1\"\n",
      folder, kRaysVariables + restoration_lines(submission.folder(), Precedence::kShell), cards,
      setup_lines(submission), shell_quote(submission.program), submission_id(submission.name));
}

}  // namespace muster::ray
