// Random campaigns among failures, cancels, feeds and crashes: nothing is overbooked, lost or run
// twice.
#include <random>

#include <gtest/gtest.h>

#include "engine/fake_place/workers.h"
#include "engine/scene.h"

namespace muster {
namespace {

constexpr int kCpus = 4;
constexpr int kMostWorkers = 2;
constexpr int kLongestLag = 60;  // Seconds, as on NFS.

enum class Setting { kHere, kQueue, kQueueAhead, kWorkers };

std::ostream& operator<<(std::ostream& out, Setting setting) {
  constexpr std::array kNames = {"Here", "AtAQueue", "SubmittedAhead", "AtWorkersBehindALag"};
  return out << kNames.at(static_cast<size_t>(setting));
}

class Simulation {
 public:
  Simulation(unsigned seed, Setting setting, const std::string& campaign = "")
      : random_(seed), setting_(setting), scene_(campaign.empty() ? make_campaign() : campaign) {
    scene_.site.is_queue = setting != Setting::kHere;
    scene_.site.wait_in_queue = fake::seconds(2);
    scene_.site.gpus.cards = {{.id = "GPU-0", .total = 16_GiB}, {.id = "GPU-1", .total = 16_GiB}};
    scene_.site.before_attempt = [this](const Order& order) { check_start(order); };
    scene_.options.capacity =
        setting == Setting::kHere ? Capacity{.cpus = kCpus} : Capacity{.tasks = kCpus};
    scene_.options.places.submits_ahead = setting == Setting::kQueueAhead;
    scene_.options.runs_failed_again = false;
    if (setting != Setting::kWorkers) return;
    ::setenv("MUSTER_FILESYSTEM", "network", 1);
    scene_.site.is_queue = false;
    scene_.options.places.place = &pool_;
    scene_.options.places.sites["fake"].workers = {kMostWorkers, fake::WorkerProcess::kCpus};
    scene_.site.after(std::chrono::hours(12), [] { throw std::logic_error("it never ends"); });
    unit_ = 20;
  }
  Simulation(const Simulation&) = delete;
  Simulation& operator=(const Simulation&) = delete;
  ~Simulation() { ::unsetenv("MUSTER_FILESYSTEM"); }

  // A worker is lost or falls silent, or the cluster's head is down for a while.
  void strike_workers_after(double seconds) {
    scene_.site.after(fake::seconds(seconds), [this] {
      const int mishap = draw(0, 3);
      const Duration time = fake::seconds(draw(10, 400));
      if (mishap == 0) workers_.down_until = scene_.site.now() + time;
      if (mishap == 0 || workers_.workers.empty()) return;
      const int last = static_cast<int>(workers_.workers.size()) - 1;
      fake::WorkerProcess& worker = workers_.workers[std::max(last - draw(0, 1), 0)];
      mishap == 1 ? worker.freeze(time) : worker.end(Ending::kLost, "lost its node");
    });
  }

  Scene& scene() { return scene_; }
  int draw(int least, int most) { return least + static_cast<int>(random_() % (most - least + 1)); }

  double longest_time() const { return 12 * unit_; }
  double some_time() { return longest_time() * draw(0, 120) / 120; }

  void finish() {
    scene_.launch();
    EXPECT_TRUE(scene_.site.running.empty() && scene_.site.waiting.empty());
    const std::vector<TaskRecord> tasks = scene_.tasks();
    EXPECT_EQ(std::ssize(tasks), task_count_.value_or(std::ssize(tasks)));
    for (const TaskRecord& task : tasks) {
      const auto attempts = std::ranges::count(
          scene_.site.attempts, task.id, [](const auto& attempt) { return attempt.order.task; });
      const State state = task.progress.state;
      EXPECT_EQ(task.progress.serial, attempts) << "task " << task.id;
      EXPECT_EQ(state == State::kDone, scene_.site.has_succeeded(task.id)) << "task " << task.id;
      EXPECT_TRUE(state == State::kDone || state == State::kFailed || state == State::kSkipped)
          << "task " << task.id << " is " << name_of(state);
    }
  }

  // Each task's state, and the number of its attempts.
  std::string result() const {
    std::string text;
    for (const TaskRecord& task : scene_.tasks())
      text += fmt::format("{}:{} ", name_of(task.progress.state), task.progress.serial);
    return text;
  }

 private:
  // Each script also says who the task is, what it needs and how many of its step may run.
  std::string make_campaign() {
    const bool is_quick = setting_ == Setting::kHere && draw(0, 3) == 0;
    const int width = is_quick ? 30 : draw(2, 4);
    const int steps = is_quick ? 1 : draw(2, 4);
    task_count_ = int64_t{width} * steps;
    unit_ = is_quick ? 0.001 : 1;
    std::string text = fmt::format("params: {{n: {{range: [{}]}}}}\nsteps:\n", width);
    for (int step = 0; step < steps; ++step) {
      const int most = draw(0, 2) == 0 ? draw(1, 2) : width;
      const int need = step > 0 && draw(0, 3) > 0 ? draw(0, step - 1) : -1;
      text += fmt::format("  s{}:\n    cpus: {}\n    retries: {}\n    max_parallel: {}\n", step,
                          draw(1, 3), draw(0, 2), most);
      if (need >= 0) text += fmt::format("    needs: s{}\n", need);
      if (!is_quick && draw(0, 2) == 0) text += "    gpu_memory: 7G\n";
      text += fmt::format("    run: work step={0} name={0}.{{{{n}}}} most={1} after={2}", step,
                          most, need >= 0 ? fmt::format("{}.{{{{n}}}}", need) : "");
      for (const std::string_view word : {"s", "fails", "loses"}) {
        std::vector<std::string> values(width);
        for (std::string& value : values)
          value = word == "s" ? fmt::format("{}", draw(1, 4) * unit_)
                              : std::to_string(draw(0, 7) == 0 ? draw(1, 3) : 0);
        text += fmt::format(" {}={{{{ [{}][n] }}}}", word, join(values, ","));
      }
      text += "\n";
    }
    return text;
  }

  void check_start(const Order& order) {
    const fake::Site& site = scene_.site;
    const std::string name = fake::word_in(order, "name");
    EXPECT_FALSE(site.running.contains(order.task)) << name << " runs twice at once";
    EXPECT_FALSE(site.has_succeeded(order.task)) << name << " runs again after its success";
    const std::string need = fake::word_in(order, "after");
    EXPECT_TRUE(need.empty() || std::ranges::any_of(site.attempts,
                                                    [&](const auto& attempt) {
                                                      return attempt.has_succeeded() &&
                                                             fake::word_in(attempt.order, "name") ==
                                                                 need;
                                                    }))
        << name << " starts before " << need << " is done";
    if (setting_ != Setting::kQueueAhead) check_room(order);
  }

  void check_room(const Order& order) {
    std::vector<const Order*> orders = {&order};
    for (const auto& [task, attempt] : scene_.site.running) orders.push_back(&attempt->order);
    int used = 0;
    int of_step = 0;
    std::map<std::string, int> on_card;
    for (const Order* other : orders) {
      used += setting_ == Setting::kHere ? other->start.allocation.request.cpus : 1;
      of_step += fake::word_in(*other, "step") == fake::word_in(order, "step") ? 1 : 0;
      for (const std::string& card : other->start.allocation.cards) EXPECT_LE(++on_card[card], 2);
    }
    EXPECT_LE(used, kCpus);
    EXPECT_LE(workers_.alive(), kMostWorkers);
    EXPECT_LE(of_step, fake::number_in(order, "most"));
  }

  std::mt19937 random_;
  Setting setting_;
  std::optional<int64_t> task_count_;  // Of a random campaign.
  double unit_ = 1;                    // In seconds: about how long a task takes.
  Scene scene_;
  fake::WorkerSite workers_{
      scene_.site, [this] { return fake::seconds(draw(0, 9) == 0 ? draw(0, kLongestLag) : 0); }};
  Place pool_ = fake::place_with_workers(workers_);
};

class Simulated : public testing::TestWithParam<Setting> {};

TEST_P(Simulated, RandomMishapsLoseAndRepeatNothing) {
  const auto seeds = parse_integer(os::variable("SIMULATION_SEEDS").value_or("")).value_or(15);
  for (unsigned seed = 1; seed <= seeds && !HasFailure(); ++seed) {
    SCOPED_TRACE(testing::Message() << "seed " << seed);
    Simulation simulation(seed, GetParam());
    Scene& scene = simulation.scene();
    for (int launch = 0; launch < 3; ++launch) {
      const int mishap = simulation.draw(0, 4);
      const auto task = static_cast<TaskId>(simulation.draw(1, 12));
      if (mishap == 0) scene.cancel_after(simulation.some_time());
      if (mishap == 1) scene.interrupt_after(simulation.some_time());
      if (mishap >= 3) scene.cancel_after(simulation.some_time(), {{task}});
      if (GetParam() == Setting::kWorkers) simulation.strike_workers_after(simulation.some_time());
      if (seed % 2 == 0) scene.feed_after(simulation.some_time());
      scene.crash_at_write(simulation.draw(1, 150));
      scene.site.pass(fake::seconds(simulation.some_time()));
    }
    scene.site.pass(fake::seconds(simulation.longest_time() + 1));  // Past the last mishap.
    if (GetParam() == Setting::kWorkers) scene.site.pass(fake::seconds(400 + 2 * kLongestLag));
    simulation.finish();
  }
}

TEST_P(Simulated, FeedingAgainAndAgainLosesAndRepeatsNothing) {
  const auto seeds = parse_integer(os::variable("SIMULATION_SEEDS").value_or("")).value_or(8);
  for (unsigned seed = 1; seed <= seeds && !HasFailure(); ++seed) {
    SCOPED_TRACE(testing::Message() << "seed " << seed);
    Simulation simulation(seed, GetParam());
    for (int feed = 0; feed < 6; ++feed) simulation.scene().feed_after(simulation.some_time());
    simulation.finish();
  }
}

TEST_P(Simulated, ACrashAtAnyWriteChangesNoResult) {
  const std::string campaign = R"(
params: {n: [0, 1]}
cpus: 2
retries: 1
steps:
  a: {run: "work step=a name=a{{n}} most=2 s={{n + 1}} fails={{n + 1}}", gpu_memory: 7G}
  b: {run: "work step=b name=b{{n}} most=2 s=1 loses=1 after=a{{n}}", needs: a})";
  const std::string expected = [&] {
    Simulation simulation(0, GetParam(), campaign);
    simulation.finish();
    return simulation.result();
  }();
  ASSERT_EQ(expected, "done:2 failed:2 done:2 skipped:0 ");
  // At a queue there are more writes, and only CI has the time for all of them. With workers, only
  // someone who asks for a long simulation has.
  const bool has_time =
      os::variable(GetParam() == Setting::kWorkers ? "SIMULATION_SEEDS" : "CI").has_value();
  const int stride = GetParam() == Setting::kHere || has_time ? 1 : 4;
  int write = 1;
  for (; !HasFailure(); write += stride) {
    SCOPED_TRACE(testing::Message() << "write " << write);
    Simulation simulation(0, GetParam(), campaign);
    if (!simulation.scene().crash_at_write(write)) break;
    simulation.scene().site.pass(fake::seconds(write % 3));
    simulation.finish();
    EXPECT_EQ(simulation.result(), expected);
  }
  EXPECT_GT(write, 50);
}

INSTANTIATE_TEST_SUITE_P(, Simulated,
                         testing::Values(Setting::kHere, Setting::kQueue, Setting::kQueueAhead,
                                         Setting::kWorkers),
                         testing::PrintToStringParamName());

}  // namespace
}  // namespace muster
