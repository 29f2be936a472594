// Synthetic traces, for tests of the rules.
#pragma once

#include <algorithm>
#include <functional>
#include <string>
#include <vector>

#include "advice/advice.h"

namespace muster {

inline constexpr double kGib = 1024;  // In MiB.

using Shape = std::function<double(double seconds)>;

inline Shape flat(double value) {
  return [value](double) { return value; };
}

// Starts as a healthy program: one busy card of 24 GiB, fed by three cores.
struct MadeUpRun {
  Trace trace;
  Circumstances circumstances;

  explicit MadeUpRun(std::vector<double> time) {
    trace.host.time = std::move(time);
    trace.host.cpu = sample(flat(3));
    trace.host.memory_mib = sample(flat(6 * kGib));
    trace.host.libraries_mib = sample(flat(kGib));
    add_gpu(flat(95), flat(12 * kGib));
  }
  explicit MadeUpRun(int count = 120, double step = 1) : MadeUpRun(even_times(count, step)) {}

  static std::vector<double> even_times(int count, double step) {
    std::vector<double> time;
    for (int i = 1; i <= count; ++i) time.push_back(i * step);
    return time;
  }

  Samples sample(const Shape& shape) const {
    Samples samples;
    for (const double time : trace.host.time) samples.push_back(static_cast<float>(shape(time)));
    return samples;
  }

  void add_gpu(const Shape& util, const Shape& memory_mib) {
    trace.gpus.push_back({.index = static_cast<int>(trace.gpus.size()),
                          .sample_count = trace.host.time.size(),
                          .time = trace.host.time,
                          .util = sample(util),
                          .memory_mib = sample(memory_mib),
                          .total_mib = 24 * kGib});
  }

  // Makes it a task that holds its cards whole.
  Request& as_task() {
    const auto count = static_cast<int>(trace.gpus.size());
    return circumstances.request.emplace(
        Request{.cpus = 4, .gpu = {.count = count, .share = count > 0 ? Share::whole() : Share()}});
  }

  // Makes it a program without a GPU, of one busy thread.
  void keep_to_cpu() {
    trace.gpus.clear();
    trace.host.cpu = trace.host.ready_threads = sample(flat(1));
    trace.host.output = sample(flat(80));
    circumstances.context.usable_cpus = 8;
  }

  GpuTrace& gpu() { return trace.gpus.front(); }
  HostTrace& host() { return trace.host; }
  Advice advice() const { return advise(trace, circumstances); }

  // The ids of the findings, with spaces between; or "too short".
  std::string verdict() const { return verdict_of(advice()); }

  static std::string verdict_of(const Advice& advice) {
    std::string ids = advice.is_too_short ? "too short" : "";
    for (const Finding& finding : advice.findings) ids += (ids.empty() ? "" : " ") + finding.id;
    return ids;
  }

  // The gravest finding, as it would be shown.
  std::string line() const {
    const std::vector<Finding> findings = advice().findings;
    return findings.empty() ? "" : findings.front().evidence + ": " + findings.front().advice;
  }
};

}  // namespace muster
