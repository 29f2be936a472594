#include "engine/plan/tickets.h"

#include <algorithm>

#include "base/digest.h"
#include "base/strings.h"
#include "os/path.h"
#include "os/process.h"

namespace muster {
namespace {

constexpr int kFirstPort = 20000;
constexpr int kPortCount = 12000;
constexpr int kPortChoices = 4;    // Which ports are free is known only on the node.
constexpr int kSpareAttempts = 3;  // For preemptions.
constexpr int kMostAttemptsAhead = 20;

bool mentions(const Command& command, const std::string& path) {
  const auto has_it = [&](const std::string& text) { return text.find(path) != std::string::npos; };
  return has_it(command.cwd) || std::ranges::any_of(command.argv, has_it) ||
         std::ranges::any_of(command.env,
                             [&](const auto& variable) { return has_it(variable.second); });
}

// The folders of needed tasks must travel too, where files do.
void add_needed_folders(const Campaign& campaign, const Task& task, Command& command) {
  if (!mentions(command, campaign.run_dir)) return;
  if (task.checkpoint)
    command.inputs.push_back(campaign.source_of(campaign.checkpoints[*task.checkpoint]));
  for (const GateIndex gate : task.gates) {
    if (campaign.gates[gate].until == Until::kNothing) continue;
    for (const TaskIndex member : campaign.gates[gate].members) {
      const Task& needed = campaign.tasks[member];
      if (std::string dir = campaign.dir_of(needed); mentions(command, dir))
        command.inputs.push_back(std::move(dir));
      const std::string file =
          needed.checkpoint ? campaign.source_of(campaign.checkpoints[*needed.checkpoint]) : "";
      if (!file.empty() && mentions(command, file)) command.inputs.push_back(file);
    }
  }
}

bool depends_on_results(const Campaign& campaign, TaskSource& source, const Task& task) {
  struct NeedsMetric {};
  Diagnostics none;
  const Command preview = source.preview(campaign, task, none);
  if (!preview.rule.empty() && preview.starter.empty()) return true;
  const Request& request = campaign.kind_of(task).request;
  const Launch launch{
      .allocation = {request, 1, std::vector<std::string>(request.gpu.count)},
      .metric = [](TaskIndex, std::string_view) -> std::optional<double> { throw NeedsMetric(); },
      .is_unchanged = [](const Checkpoint&) { return true; }};
  try {
    const Command command = source.resolve(campaign, task, launch);
    return request.ports == 0 && !request.gpu.takes_all &&
           (command.argv != preview.argv || command.env != preview.env);
  } catch (const NeedsMetric&) {
    return true;
  } catch (const Error&) {
    return true;
  }
}

SiteSettings site_of(const LaunchOptions& options) {
  const auto site = options.clusters.sites.find(options.capacity.place);
  return site != options.clusters.sites.end() ? site->second : SiteSettings();
}

bool may_change(const Campaign& campaign, const Gate& gate) {
  const Step& step = campaign.steps[gate.step];
  return step.follows || step.expected_kind || (step.stop && step.stop->halving) ||
         gate.members.empty() || gate.stands_in_for ||
         campaign.tasks[gate.members.front()].checkpoint;
}

}  // namespace

TicketMaker::TicketMaker(const Campaign& campaign, const LaunchOptions& options,
                         std::map<std::string, Duration> usual_times)
    : campaign_(campaign),
      options_(options),
      usual_times_(std::move(usual_times)),
      next_port_(static_cast<int>(os::random_number() % kPortCount)) {}

JobTask TicketMaker::make(const Task& task, const OrderMaker& make_order,
                          std::vector<NeededTask> needs) {
  const Kind& kind = campaign_.kind_of(task);
  const Step& step = campaign_.step_of(task);
  JobTask ticket{.progress = task.progress,
                 .retries = kind.retries,
                 .needs = std::move(needs),
                 .step = step.name,
                 .priority = kind.priority};
  if (const auto usual = usual_times_.find(step.name); usual != usual_times_.end())
    ticket.usual_time = usual->second;
  if (options_.capacity.delegates_limits && (step.max_parallel || options_.capacity.tasks)) {
    ticket.at_once = std::min(step.max_parallel.value_or(INT32_MAX),
                              options_.capacity.tasks.value_or(INT32_MAX));
  }

  const uint32_t first = task.progress.attempts + 1;
  for (int choice = 0; choice < (kind.request.ports > 0 ? kPortChoices : 1); ++choice) {
    const int port = next_ports(kind.request.ports);
    ticket.orders.push_back(make_order(first, port));
    for (int more = 1; more <= std::min(kind.retries + kSpareAttempts, kMostAttemptsAhead);
         ++more) {
      Order later = make_order(first + more, port);
      ticket.varies_by_attempt |= later.command != ticket.orders.back().command;
      if (!ticket.varies_by_attempt && more > kind.retries) break;
      ticket.orders.push_back(std::move(later));
    }
  }
  if (!ticket.varies_by_attempt)
    std::erase_if(ticket.orders, [&](const Order& order) { return order.attempt != first; });
  if (options_.capacity.place == Place::kHtcondor) {
    for (Order& order : ticket.orders) add_needed_folders(campaign_, task, order.command);
  }
  return ticket;
}

// Of late, since a step's tasks may grow longer as its sweep goes on.
void TicketMaker::note_success(const Task& task, Duration duration) {
  Duration& usual = usual_times_.try_emplace(campaign_.step_of(task).name, duration).first->second;
  usual = std::max(duration, (7 * usual + duration) / 8);
}

int TicketMaker::next_ports(int count) {
  if (count == 0) return 0;
  if (next_port_ + count > kPortCount) next_port_ = 0;
  return kFirstPort + std::exchange(next_port_, next_port_ + count);
}

std::string terms_for(const Campaign& campaign, TaskSource& source, const LaunchOptions& options,
                      const Task& task) {
  const Kind& kind = campaign.kind_of(task);
  Diagnostics none;
  Order order{.start = {.allocation = {kind.request}},
              .command = source.preview(campaign, task, none),
              .time_limit = kind.time_limit,
              .saves = kind.saves};
  order.start.allocation.request.gpu.overflows = 0;
  place_container(campaign, options, order.command.container);

  Digester digester;
  digester.add(encode(order)).add(kind.retries);
  const auto add_settings = [&](const Variables& settings) {
    for (const auto& [key, value] : settings) digester.add(key).add(value);
  };
  add_settings(order.command.slurm);
  add_settings(order.command.htcondor);
  add_settings(site_of(options).settings);
  return fmt::format("{:016x}", digester.value());
}

std::optional<std::vector<NeededTask>> needs_for_cluster(
    const Campaign& campaign, TaskSource& source, const Task& task,
    const std::function<bool(TaskIndex)>& is_submitted) {
  std::vector<NeededTask> needs;
  for (const GateIndex index : task.gates) {
    const Gate& gate = campaign.gates[index];
    if (may_change(campaign, gate) || (gate.until != Until::kDone && gate.until != Until::kEnded))
      return std::nullopt;
    for (const TaskIndex member : gate.members) {
      const Task& needed = campaign.tasks[member];
      if (!needed.counts() || has_ended(needed.progress.state)) continue;
      if (!is_submitted(member) || needed.progress.redo) return std::nullopt;
      needs.push_back({needed.id, gate.until == Until::kEnded});
    }
  }
  if (depends_on_results(campaign, source, task)) return std::nullopt;
  return needs;
}

std::vector<std::string> describe_submissions(const Campaign& campaign, TaskSource& source,
                                              const Dependencies& dependencies,
                                              const LaunchOptions& options,
                                              std::map<std::string, Duration> usual_times,
                                              RunObserver& observer) {
  const Place place = options.capacity.place;
  TicketMaker maker(campaign, options, std::move(usual_times));
  Batch batch{
      {.place = place, .run_dir = campaign.run_dir, .stands_alone = options.clusters.submits_ahead},
      "BATCH",
      campaign.name,
      jobs_folder(campaign.run_dir) + "/muster"};
  std::vector<bool> is_submitted(campaign.tasks.size());
  int64_t later = 0;
  for (TaskIndex index = 0; index < campaign.tasks.size(); ++index) {
    const Task& task = campaign.tasks[index];
    if (task.part != Part::kSelected || task.progress.state != State::kPending) continue;
    const bool is_ready = dependencies.readiness(index).verdict == Readiness::Verdict::kReady;
    auto needs = is_ready || !options.clusters.submits_ahead
                     ? std::nullopt
                     : needs_for_cluster(campaign, source, task,
                                         [&](TaskIndex other) { return is_submitted[other]; });
    is_submitted[index] = is_ready || needs;
    later += is_submitted[index] ? 0 : 1;
    Diagnostics none;
    const Kind& kind = campaign.kind_of(task);
    Order order{.task = task.id,
                .start = {.allocation = {kind.request}},
                .command = source.preview(campaign, task, none),
                .dir = campaign.dir_of(task),
                .time_limit = kind.time_limit,
                .grace = options.grace,
                .saves = kind.saves};
    place_container(campaign, options, order.command.container);
    batch.tickets.push_back(maker.make(
        task,
        [&](uint32_t attempt, int) {
          order.attempt = attempt;
          return order;
        },
        std::move(needs).value_or(std::vector<NeededTask>())));
  }
  if (later > 0)
    observer.note(fmt::format("{} would be submitted only when what {} is done",
                              count_of(later, "task"), later == 1 ? "it needs" : "they need"));

  const std::unique_ptr<Cluster> cluster = make_cluster(place);
  const PackedBatch packed = Bundler().pack(std::move(batch), *cluster, site_of(options),
                                            cluster->limits({}).value_or(SiteLimits()));
  if (!packed.refused.empty()) throw UsageError(packed.refused.front().second);
  std::vector<std::string> texts;
  for (const Submission& submission : packed.submissions) {
    int64_t tasks = 0;
    for (const std::vector<JobTask>& job : submission.jobs) tasks += std::ssize(job);
    texts.push_back(
        fmt::format("# step {}: {} in {}\n{}", submission.sample().step, count_of(tasks, "task"),
                    count_of(std::ssize(submission.jobs), "job"), cluster->describe(submission)));
  }
  return texts;
}

void place_container(const Campaign& campaign, const LaunchOptions& options, Container& container) {
  if (!options.uses_containers) container = {};
  if (container.image.empty()) return;
  const std::string path =
      os::normal_path(os::join_path(campaign.home, os::expand_home(container.image)));
  const bool is_path =
      container.image.find("://") == std::string::npos &&
      (container.image.ends_with(".sif") || container.image.find_first_of(".~") == 0);
  // A bare name such as "python" may well be that of a folder too.
  if (is_path || os::exists(path + "/bin/sh") || os::is_symlink(path + "/bin/sh") ||
      os::exists(path + "/.singularity.d"))
    container.image = path;
}

}  // namespace muster
