// The rules withstand noise, warm-up and changes of pace, on seeded synthetic traces.
#include <cmath>
#include <numbers>
#include <random>

#include <gtest/gtest.h>

#include "advice/made_up_run.h"

namespace muster {
namespace {

// A healthy run of random length, pace and noise, into which a test can put one fault.
struct RandomRun {
  std::mt19937 random;
  MadeUpRun run;
  double length = 0;
  double step = 0;
  double warm_up = 0;

  explicit RandomRun(int seed) : random(static_cast<unsigned>(seed)), run(random_times()) {
    length = run.host().time.back();
    step = length / static_cast<double>(run.host().time.size());
    warm_up = chance(0.5) ? std::min(between(0, 0.2) * length, 600.0) : 0;
    host().cpu = noisy(flat(between(2.5, 3.5)), between(0, 0.2), 64);
    host().io_wait = noisy(flat(between(0, 0.1)), 0.1, 64);
    host().memory_mib = memory(between(5, 7));
    run.trace.gpus.resize(1 + random() % 4, run.gpu());
    int index = 0;
    for (GpuTrace& gpu : gpus()) gpu.index = index++;
    set_gpu_memory(between(2, 22));
    set_util(flat(between(85, 99)));
    if (chance(0.5)) run.as_task().memory = 8_GiB;
  }

  double between(double low, double high) {
    return low + (high - low) * static_cast<double>(random()) / std::mt19937::max();
  }
  bool chance(double probability) { return between(0, 1) < probability; }

  // Each sample's noise keeps `persistence` of the one before, so that it can drift.
  Samples noisy(const Shape& shape, double deviation, double most, double persistence = 0) {
    double noise = normal();
    return run.sample([&](double time) {
      noise = persistence * noise + std::sqrt(1 - persistence * persistence) * normal();
      return std::clamp(shape(time) + deviation * noise, 0.0, most);
    });
  }

  Samples memory(double gib) {
    const auto filling = [&](double time) { return gib * kGib * std::min(time / warm_up, 1.0); };
    return noisy(warm_up > 0 ? filling : flat(gib * kGib), between(0, 40), 24 * kGib, 0.8);
  }

  Samples util(const Shape& shape) {
    Samples samples = noisy(shape, between(0, 8), 100);
    for (size_t i = 0; i < samples.size() && host().time[i] < warm_up; ++i) samples[i] = 0;
    return samples;
  }

  void set_util(const Shape& shape) {
    for (GpuTrace& gpu : gpus()) gpu.util = util(shape);
  }
  void set_gpu_memory(double gib) {
    for (GpuTrace& gpu : gpus()) gpu.memory_mib = memory(gib);
  }
  GpuTrace& extra_gpu() {
    GpuTrace copy = run.gpu();
    copy.index = static_cast<int>(gpus().size());
    return gpus().emplace_back(std::move(copy));
  }

  // A sine or square wave from -1 to 1, with at least four samples a cycle and six cycles.
  Shape wave() {
    const double period = between(4 * step, (length - warm_up) / 6);
    const double phase = between(0, 1);
    return [=, is_square = chance(0.5), cut = between(-0.5, 0.5)](double time) {
      const double sine = std::sin(2 * std::numbers::pi * (time / period + phase));
      return is_square ? std::copysign(1, sine - cut) : sine;
    };
  }

  // The GPUs follow a wave, and the CPU follows it too (1) or does the opposite (-1).
  void swing(double direction) {
    const Shape shape = wave();
    const double height = between(25, 45);
    set_util([&](double time) { return 50 + height * shape(time); });
    host().cpu = noisy([&](double t) { return 3 + direction * 2 * shape(t); }, between(0, 0.6), 64);
  }

  HostTrace& host() { return run.host(); }
  std::vector<GpuTrace>& gpus() { return run.trace.gpus; }

 private:
  // The standard distributions differ between libraries. Three uniforms come close to a normal.
  double normal() { return between(-1, 1) + between(-1, 1) + between(-1, 1); }

  // From 40 to 400 samples, about 0.1 to 60 seconds apart, over at least 20 seconds.
  std::vector<double> random_times() {
    const double count = between(40, 400);
    const double usual_step = std::max(0.1 * std::pow(600, between(0, 1)), 20 / count);
    std::vector<double> time(static_cast<size_t>(count));
    double now = 0;
    for (double& at : time) at = now += usual_step * between(0.8, 1.2);
    return time;
  }
};

using Change = void (*)(RandomRun&);

struct Fault {
  std::string id;
  Change cause;
};

void starve(RandomRun& r) { r.set_util(flat(r.between(10, 65))); }

void leak(RandomRun& r) {
  Samples& memory = r.chance(0.5) ? r.host().memory_mib : r.run.gpu().memory_mib;
  const double growth = r.between(0.2, 2);
  for (size_t i = 0; i < memory.size(); ++i) {
    memory[i] *= static_cast<float>(1 + growth * r.host().time[i] / r.length);
  }
}

void start_slowly(RandomRun& r) {
  const double stretch = std::max(240 / r.length, 1.0);
  for (double& time : r.host().time) time *= stretch;
  for (GpuTrace& gpu : r.gpus()) gpu.time = r.host().time;
  r.warm_up = r.between(0.3, 0.7) * r.length * stretch;
  r.set_util(flat(r.between(85, 99)));
}

void run_out_of_cpu(RandomRun& r) {
  starve(r);
  if (r.chance(0.5)) {
    r.host().busiest_process = r.noisy(flat(r.between(0.95, 1.05)), 0.05, 64);
  } else {
    r.run.circumstances.context.usable_cpus = 4;
    r.host().cpu = r.noisy(flat(r.between(3.8, 4)), 0.2, 4);
  }
}

std::vector<Fault> faults() {
  return {
      {"idle_gpu", [](RandomRun& r) { r.extra_gpu().util = r.noisy(flat(0), r.between(0, 2), 9); }},
      {"straggler_gpu", [](RandomRun& r) { r.extra_gpu().util = r.util(flat(r.between(5, 50))); }},
      {"memory_imbalance",
       [](RandomRun& r) {
         r.set_gpu_memory(r.between(4, 14));
         r.extra_gpu().memory_mib = r.memory(r.between(19, 23));
       }},
      {"gpu_and_memory_free",
       [](RandomRun& r) {
         starve(r);
         r.set_gpu_memory(r.between(1, 18));
       }},
      {"memory_full_gpu_free",
       [](RandomRun& r) {
         starve(r);
         r.set_gpu_memory(r.between(20, 23.5));
       }},
      {"alternating", [](RandomRun& r) { r.swing(-1); }},
      {"cpu_bound", run_out_of_cpu},
      {"io_bound",
       [](RandomRun& r) {
         starve(r);
         r.host().io_wait = r.noisy(flat(r.between(0.5, 4)), 0.4, 64);
       }},
      {"memory_growth", leak},
      {"throttled",
       [](RandomRun& r) {
         const double share = r.between(0.2, 1);
         r.run.gpu().throttled = r.run.sample([&](double) { return r.chance(share) ? 1 : 0; });
       }},
      {"slow_start", start_slowly},
      {"over_requested", [](RandomRun& r) {
         Request& request = r.run.as_task();
         if (r.chance(0.5)) {
           request.cpus = static_cast<int>(r.between(10, 64));
         } else {
           request.memory = {std::llround(r.between(16, 256)) << 30};
         }
       }}};
}

// The percentage of runs whose verdict passes `counts`, once `change` has been made to each.
double percent_of_runs(int run_count, Change change,
                       const std::function<bool(const std::string& verdict)>& counts) {
  int count = 0;
  for (int seed = 0; seed < run_count; ++seed) {
    RandomRun random(seed);
    change(random);
    count += counts(random.run.verdict()) ? 1 : 0;
  }
  return 100.0 * count / run_count;
}

bool says_alternating(const std::string& verdict) {
  return verdict.find("alternating") != std::string::npos;
}

TEST(AdviceUnderNoise, EachFaultGetsItsFindingAndNoOther) {
  for (const Fault& fault : faults()) {
    const auto is_right = [&](const std::string& verdict) { return verdict == fault.id; };
    EXPECT_GE(percent_of_runs(200, fault.cause, is_right), 95) << fault.id;
  }
}

TEST(AdviceUnderNoise, HealthyRunsAreLeftInPeace) {
  const Change pause_now_and_then = [](RandomRun& r) {
    const double share = r.between(0, 0.05);
    for (size_t i = 0; i < r.host().time.size(); ++i) {
      if (!r.chance(share)) continue;
      for (GpuTrace& gpu : r.gpus()) gpu.util[i] = 0;
      r.host().cpu[i] += 1;
    }
  };
  const auto says_anything = [](const std::string& verdict) { return !verdict.empty(); };
  EXPECT_LE(percent_of_runs(1000, pause_now_and_then, says_anything), 1);
}

TEST(AdviceUnderNoise, IndependentNoiseIsNotAlternation) {
  const Change scramble = [](RandomRun& r) {
    const double persistence = r.chance(0.3) ? 0 : r.between(0.5, 0.98);
    r.host().cpu = r.noisy(flat(3), r.between(0.3, 1.5), 64, persistence);
    for (GpuTrace& gpu : r.gpus()) {
      gpu.util = r.noisy(flat(50), r.between(10, 30), 100, persistence);
    }
  };
  EXPECT_LE(percent_of_runs(1000, scramble, says_alternating), 2);
}

TEST(AdviceUnderNoise, WorkInPhaseIsNeverAlternation) {
  const Change in_phase = [](RandomRun& r) { r.swing(1); };
  EXPECT_EQ(percent_of_runs(200, in_phase, says_alternating), 0);
}

}  // namespace
}  // namespace muster
