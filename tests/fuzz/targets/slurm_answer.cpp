// What Slurm's commands answer, and what Slurm adds to a job's output. Sites put their own text
// into all of these.
#include "fuzz/harness.h"
#include "places/slurm/cards.h"
#include "places/slurm/interruptions.h"
#include "places/slurm/layout.h"
#include "places/slurm/receipt.h"
#include "places/slurm/states.h"

namespace muster::fuzz {
namespace {

void read_site(std::string_view input) {
  slurm::Site site;
  site.take_partitions(input);
  site.take_nodes(input);
  site.take_qos(input);
  site.take_associations(input);
  const JobLimits limits = site.limits_for({});
  require(limits.cpus.value_or(1) > 0 && limits.time.value_or(Duration(1)) > Duration() &&
              limits.memory.value_or(Bytes{1}) > Bytes{},
          "a limit leaves room for something");

  const std::vector<slurm::NodeGroup> nodes = site.nodes_for({});
  require(slurm::cards_of_node(nodes, {}).value_or(1) > 0, "all cards are at least one");
  Variables settings;
  succeeds([&] { slurm::choose_cards({.count = 1, .memory = 20_GiB}, nodes, {}, settings); });
}

}  // namespace

void try_input(std::string_view input) {
  for (const slurm::LikeNodes& nodes : slurm::layout_in(input))
    require(nodes.cards >= 0, "no count of cards is negative");
  read_site(input);
  const std::string text(input);
  require(slurm::receipt_for({.exit_code = 1, .out = text, .err = text}).verdict !=
              Receipt::Verdict::kAccepted,
          "no notice turns a failure into a job");
  slurm::receipt_for({.exit_code = 0, .out = text});
  slurm::statuses_in(input, {{"b-1", {{0, 10, "7"}}}});
  slurm::statuses_shown(input, {"b-1"}, {0, 10, "7"});
  slurm::status_from_output(input, "7");
  slurm::tells_of_job_s_end(input, "7");
  slurm::end_of_step_in(input, "7");
  slurm::interruption_in_standing(input);
}

}  // namespace muster::fuzz
