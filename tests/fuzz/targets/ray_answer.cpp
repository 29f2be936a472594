// What the `ray` command answers. Other people's jobs put their own text into that.
#include "fuzz/harness.h"
#include "places/ray/environment.h"
#include "places/ray/failure.h"
#include "places/ray/nodes.h"
#include "places/ray/states.h"

namespace muster::fuzz {
namespace {

void read_jobs(std::string_view input) {
  const auto jobs = ray::read_job_list(input, ray::kIdPrefix);
  if (!jobs) return;
  const Report report = ray::report_on({{"r1-1", {{0, 2, "muster-r1-1"}}, {{0, {}}}}}, *jobs);
  require(report.statuses.at("r1-1").contains(0), "a job that was sent has a status");
  for (const auto& [index, status] : report.statuses.at("r1-1"))
    require(status.phase != JobStatus::Phase::kOver || !status.words.empty(), "an end has a cause");
}

void read_nodes(std::string_view input) {
  const ray::Wishes in_lab{.labels = {{"room", "!in(hall,)"}}};
  for (const ray::Wishes& wishes : {ray::Wishes(), in_lab}) {
    for (const Machine& machine : ray::machines_in(input, wishes).value_or(std::vector<Machine>()))
      require(machine.cpus > 0 && machine.cards >= 0, "a machine has room for something");
  }
  ray::node_of_raylet(input);
}

}  // namespace

void try_input(std::string_view input) {
  read_jobs(input);
  read_nodes(input);
  const std::string text(input);
  require(ray::failure_in({.exit_code = 1, .err = text}).words.find('\n') == std::string::npos,
          "a failure is told on one line");
  require(ray::public_address("http://me:" + text + "@head").find("me:") != 7,
          "an address loses its credentials");
  for (const char* key : {"resources", "labels", "node"})
    succeeds([&] { ray::wishes_in({{key, text}}); });
}

}  // namespace muster::fuzz
