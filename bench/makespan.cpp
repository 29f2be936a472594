// Simulates mixed campaigns under Muster's scheduler and under COiLTRAiNE's policy. Prints a line
// for each campaign: its family, a lower bound, and the makespans in seconds of a first launch, of
// one that knows an earlier launch's times, and of COiLTRAiNE's policy (0 where that cannot run).
//
// The argument is the first seed. The scheduler's constants were chosen on those from 0.
#include <algorithm>
#include <cmath>
#include <random>

#include <fmt/core.h>

#include "base/strings.h"
#include "schedule/simulation.h"

namespace muster {
namespace {

constexpr int kCampaignsPerFamily = 100;
constexpr double kPollInterval = 10;
constexpr double kRerunNoise = 1.1;  // Up to which factor one task's times differ.

// One process as COiLTRAiNE has it. A follower lives through all of its writer's checkpoints.
struct Process {
  Request request;
  double duration = 0;  // Of a follower: for each checkpoint.
  std::optional<size_t> writer;
  int checkpoints = 1;
  std::vector<std::string> params;  // Names and values. Without any, it has only a name.
  bool needs_end = false;           // It is no follower, and waits until its writer has ended.
};

struct Workload {
  int cards = 0;
  std::vector<Process> processes;  // In the order of their steps.
};

class Dice {
 public:
  explicit Dice(int seed) : random_(seed) {}
  int between(int low, int high) { return low + static_cast<int>(random_() % (high - low + 1)); }
  double around(double middle, double factor) {
    return middle * std::pow(factor, between(-1000, 1000) / 1000.0);
  }

 private:
  std::mt19937 random_;
};

// COiLTRAiNE's own workflow and costs: a training, two validations and a drive for each experiment.
Workload pipelines(Dice dice) {
  Workload load{.cards = dice.between(2, 8)};
  const int experiments = load.cards * dice.between(4, 12);
  for (int i = 0; i < experiments; ++i)
    load.processes.push_back({gpu_share(3, 7), dice.around(7200, 2)});
  for (int i = 0; i < 2 * experiments; ++i)
    load.processes.push_back({gpu_share(2, 7), dice.around(120, 2), i / 2, 10});
  for (int i = 0; i < experiments; ++i)
    load.processes.push_back({gpu_share(3, 7), dice.around(300, 2), i, 10});
  return load;
}

// Independent tasks in no order, whose times differ up to ninefold.
Workload sweep(Dice dice, const std::vector<Request>& sizes) {
  Workload load{.cards = dice.between(4, 8)};
  for (int left = load.cards * dice.between(20, 60); left > 0; --left) {
    load.processes.push_back(
        {sizes[dice.between(0, static_cast<int>(sizes.size()) - 1)], dice.around(900, 3)});
  }
  return load;
}

// A grid in the usual order, small to large, whose times follow from its parameters.
Workload grid(Dice dice, const std::vector<Request>& sizes) {
  Workload load{.cards = dice.between(4, 8)};
  const int models = dice.between(3, 5);
  const int seeds = load.cards * dice.between(20, 60) / (models * 4) + 1;
  for (int model = 0; model < models; ++model) {
    const Request& size = sizes[dice.between(0, static_cast<int>(sizes.size()) - 1)];
    const double usual = dice.around(600, 2);
    for (const int epochs : {10, 20, 30, 50}) {
      for (int seed = 0; seed < seeds; ++seed) {
        load.processes.push_back(
            {.request = size,
             .duration = dice.around(usual * epochs / 20, kRerunNoise),
             .params = {"model", fmt::format("m{}", model), "epochs", std::to_string(epochs),
                        "seed", std::to_string(seed)}});
      }
    }
  }
  return load;
}

// Few trainings for each card, of which each has an evaluation after it.
Workload chains(Dice dice) {
  Workload load{.cards = dice.between(4, 8)};
  const int seeds = load.cards * dice.between(4, 12) / 4;
  for (const int width : {256, 512, 768, 1024}) {
    for (int seed = 0; seed < seeds; ++seed) {
      load.processes.push_back(
          {.request = whole_gpus(1),
           .duration = dice.around(4.0 * width, kRerunNoise),
           .params = {"width", std::to_string(width), "seed", std::to_string(seed)}});
    }
  }
  const double part = dice.around(0.3, 3);
  for (size_t writer = 0, count = load.processes.size(); writer < count; ++writer) {
    Process evaluation = load.processes[writer];
    evaluation.duration = dice.around(part * evaluation.duration, kRerunNoise);
    evaluation.writer = writer;
    evaluation.needs_end = true;
    load.processes.push_back(std::move(evaluation));
  }
  return load;
}

// The longest chain, or the work over the cards. A share is also rounded in the ways of Fekete and
// Schepers, under which what fits on a card still sums to at most one: two tasks of 3/7 fill a
// card. Likewise, seven cards hold only one task of four.
double lower_bound(const Workload& load) {
  double bound = 0;
  for (int64_t k = 0; k <= 10; ++k) {
    double work = 0;
    for (const Process& process : load.processes) {
      const GpuRequest& gpu = process.request.gpu;
      const int64_t scaled = gpu.share.units * (k + 1);
      const int64_t steps = scaled / Share::kUnitsPerCard;
      const double weight = k == 0 || scaled % Share::kUnitsPerCard == 0
                                ? gpu.share.fraction()
                                : static_cast<double>(steps) / static_cast<double>(k);
      work += weight * gpu.count * process.duration * process.checkpoints;
      bound = std::max(bound, process.duration +
                                  (process.writer ? load.processes[*process.writer].duration : 0));
    }
    bound = std::max(bound, work / load.cards);
  }
  for (int width = 2; width <= load.cards; ++width) {
    const int places = load.cards / width;
    double work = 0;
    for (const Process& process : load.processes) {
      const int taken = process.request.gpu.count / width;
      work += taken * process.duration;
    }
    bound = std::max(bound, work / places);
  }
  return bound;
}

double under_muster(const Workload& load, bool has_run_before) {
  Scene scene;
  for (int i = 0; i < load.cards; ++i) scene.add_gpu();
  std::vector<Job> jobs;
  Dice dice(static_cast<int>(load.processes.size()));
  for (const Process& process : load.processes) {
    const std::string name = fmt::format("p{}", &process - load.processes.data());
    for (int checkpoint = 1; checkpoint <= process.checkpoints; ++checkpoint) {
      const TaskIndex task = scene.add_task(process.request, 0, process.writer ? 1 : 0);
      scene.set_params(
          task, process.params.empty()
                    ? std::vector<std::string>{"name", name, "epoch", std::to_string(checkpoint)}
                    : process.params);
      if (process.needs_end) scene.add_need(task, process.writer.value_or(0));
      if (has_run_before) scene.recall_time(task, dice.around(process.duration, kRerunNoise));
      const double whole = process.writer ? load.processes[*process.writer].duration : 0;
      jobs.push_back({process.duration, process.writer, whole * checkpoint / process.checkpoints});
    }
  }
  return std::ranges::max(simulate(scene, jobs), {}, &Record::end).end;
}

double end_of(const Process& process, double start, const Workload& load,
              const std::vector<Record>& records) {
  if (!process.writer) return start + process.duration;
  const double interval = load.processes[*process.writer].duration / process.checkpoints;
  double time = start;
  for (int checkpoint = 1; checkpoint <= process.checkpoints; ++checkpoint) {
    time =
        std::max(time, records[*process.writer].start + checkpoint * interval) + process.duration;
  }
  return time;
}

// Every ten seconds, each waiting process in turn goes to the first card with room. A follower may
// start once its training has, and holds its share while it waits for checkpoints.
double under_coiltraine(const Workload& load) {
  if (std::ranges::any_of(load.processes, [](const Process& process) {
        return process.request.gpu.count > 1 || process.needs_end;
      })) {
    return 0;
  }
  std::vector<Record> records(load.processes.size());
  std::vector<int64_t> free(load.cards, Share::kUnitsPerCard);
  std::multimap<double, std::pair<size_t, int64_t>> refunds;
  for (double now = 0;; now = std::ceil(refunds.begin()->first / kPollInterval) * kPollInterval) {
    for (; !refunds.empty() && refunds.begin()->first <= now; refunds.erase(refunds.begin())) {
      free[refunds.begin()->second.first] += refunds.begin()->second.second;
    }
    for (size_t i = 0; i < records.size(); ++i) {
      const Process& process = load.processes[i];
      if (records[i].start >= 0 || (process.writer && records[*process.writer].start < 0)) continue;
      const int64_t cost = process.request.gpu.share.units;
      const auto card = std::ranges::find_if(free, [&](int64_t units) { return units >= cost; });
      if (card == free.end()) continue;
      *card -= cost;
      records[i] = {.start = now, .end = end_of(process, now, load, records)};
      refunds.emplace(records[i].end, std::pair(card - free.begin(), cost));
    }
    if (refunds.empty()) return std::ranges::max(records, {}, &Record::end).end;
  }
}

void report(std::string_view family, const Workload& load) {
  fmt::print("{} {} {} {} {}\n", family, lower_bound(load), under_muster(load, false),
             under_muster(load, true), under_coiltraine(load));
}

}  // namespace
}  // namespace muster

int main(int argc, char** argv) {
  using namespace muster;
  const std::vector<Request> shares = {gpu_share(1, 4), gpu_share(1, 3), gpu_share(1, 2),
                                       whole_gpus(1)};
  const std::vector<Request> wide = {gpu_share(1, 4), gpu_share(1, 2), whole_gpus(1), whole_gpus(2),
                                     whole_gpus(4)};
  const auto first = static_cast<int>(parse_integer(argc > 1 ? argv[1] : "").value_or(0));
  for (int seed = first; seed < first + kCampaignsPerFamily; ++seed) {
    report("pipelines", pipelines(Dice(seed)));
    report("shares", sweep(Dice(seed), shares));
    report("multi-GPU", sweep(Dice(seed), wide));
    report("grids", grid(Dice(seed), shares));
    report("multi-GPU-grids", grid(Dice(seed), wide));
    report("chains", chains(Dice(seed)));
  }
}
