// Figures whose x axis is the clock.
#include <algorithm>
#include <cmath>

#include <fmt/core.h>

#include "base/strings.h"
#include "view/charts/charts.h"
#include "view/page/figures.h"

namespace muster::page {
namespace {

using namespace std::chrono_literals;

constexpr size_t kMostLanes = 64;
constexpr size_t kMostTracePoints = 400;

Timestamp end_of(const Attempt& attempt, Timestamp now) {
  return std::max(attempt.outcome ? attempt.outcome->at : now, attempt.start.at);
}

std::string card_name(const RunHistory& history, const std::string& host, const std::string& card) {
  if (card.starts_with("index:")) return "GPU " + card.substr(card.find(':') + 1);
  const std::vector<Facts>& machine = history.machines().at(host);
  const auto fullest =
      std::ranges::max_element(machine, {}, [](const Facts& facts) { return facts.values.size(); });
  int index = 0;
  for (const auto& [name, model] : fullest != machine.end() ? fullest->values : Variables()) {
    if (name == "gpu." + card) return fmt::format("GPU {}", index);
    index += name.starts_with("gpu.") ? 1 : 0;
  }
  return card.substr(0, 12);
}

// Finer lanes first. Several hosts' names are shortened to their first part.
enum class Lanes { kByCard, kByHost, kOne };

std::vector<std::string> lanes_of(const Attempt& attempt, const RunHistory& history, Lanes lanes) {
  const std::string& host = attempt.start.host;
  if (lanes == Lanes::kOne) return {count_of(std::ssize(history.machines()), "host")};
  const std::string name =
      host.empty() || is_digit(host.back()) ? host : host.substr(0, host.find('.'));
  std::vector<std::string> names;
  for (const std::string& card : attempt.start.allocation.cards) {
    if (lanes == Lanes::kByCard) names.push_back(name + ", " + card_name(history, host, card));
  }
  return names.empty() ? std::vector{name} : names;
}

// Seconds from the first start to each attempt's, without long stretches in which nothing ran.
struct Offsets {
  std::vector<double> seconds;
  Duration skipped{};
};

Offsets offsets_of(const std::vector<Attempt>& attempts, Timestamp now) {
  std::vector<size_t> order(attempts.size());
  for (size_t i = 0; i < order.size(); ++i) order[i] = i;
  std::ranges::sort(order, {}, [&](size_t i) { return attempts[i].start.at; });
  const Timestamp first = attempts[order.front()].start.at;
  Timestamp last = first;
  for (const Attempt& attempt : attempts) last = std::max(last, end_of(attempt, now));

  Offsets offsets{std::vector<double>(attempts.size())};
  Timestamp busy_until = first;
  for (const size_t i : order) {
    const Duration pause = attempts[i].start.at - busy_until;
    if (pause > std::max<Duration>(30s, (last - first) / 10)) offsets.skipped += pause;
    offsets.seconds[i] = to_seconds(attempts[i].start.at - first - offsets.skipped);
    busy_until = std::max(busy_until, end_of(attempts[i], now));
  }
  return offsets;
}

class TraceChart {
 public:
  TraceChart(std::string title, std::string y_title, std::optional<double> reaches = {})
      : title_(std::move(title)),
        chart_{.y = {.title = std::move(y_title), .has_zero = true, .reaches = reaches}} {}

  TraceChart& add(std::string name, const std::vector<double>& times, const Samples& samples,
                  double unit = 1) {
    if (std::ranges::all_of(samples, [](float value) { return std::isnan(value); })) return *this;
    std::vector<charts::Point> points;
    points.reserve(samples.size());
    for (size_t i = 0; i < samples.size(); ++i) {
      points.push_back(
          {i < times.size() ? times[i] : static_cast<double>(i + 1), samples[i] / unit});
    }
    chart_.x.title = times.empty() ? "sample" : "time [s]";
    is_thinned_ |= points.size() > kMostTracePoints;
    const auto look =
        points.size() > 1 ? charts::Series::Look::kCurve : charts::Series::Look::kMarkers;
    chart_.series.push_back({std::move(name), look, charts::thinned(points, kMostTracePoints)});
    return *this;
  }

  void draw_into(Figures& figures) const {
    if (chart_.series.empty()) return;
    figures.push_back({title_, is_thinned_ ? "Neighbouring samples are averaged." : "",
                       charts::draw(chart_, title_)});
  }

 private:
  std::string title_;
  charts::LineChart chart_;
  bool is_thinned_ = false;
};

}  // namespace

Figures timeline_figures(const RunHistory& history, const std::vector<std::string>& steps,
                         Timestamp now) {
  const std::vector<Attempt>& attempts = history.attempts();
  if (attempts.empty()) return {};
  const Offsets offsets = offsets_of(attempts, now);
  std::map<std::string, std::vector<charts::Timeline::Span>, decltype(&natural_less)> spans(
      natural_less);
  for (const Lanes lanes : {Lanes::kByCard, Lanes::kByHost, Lanes::kOne}) {
    spans.clear();
    for (size_t i = 0; i < attempts.size(); ++i) {
      const Attempt& attempt = attempts[i];
      const Duration time = end_of(attempt, now) - attempt.start.at;
      for (const std::string& lane : lanes_of(attempt, history, lanes)) {
        spans[lane].push_back(
            {offsets.seconds[i], offsets.seconds[i] + to_seconds(time),
             static_cast<size_t>(std::ranges::find(steps, attempt.step) - steps.begin()) %
                 steps.size(),
             attempt.has_failed(),
             fmt::format("task {}: {}, {}", attempt.task, attempt.label, format_duration(time))});
      }
    }
    if (spans.size() <= kMostLanes) break;
  }
  charts::Timeline chart{.kinds = steps};
  for (auto& [name, lane] : spans) chart.lanes.push_back({name, std::move(lane)});
  const std::string title = "Attempts on hosts and GPUs";
  const std::string caption =
      offsets.skipped > 0s
          ? fmt::format("{} in which nothing ran are cut out.", format_duration(offsets.skipped))
          : "";
  return {{title, caption, charts::draw(chart, title), true}};
}

Figures trace_figures(const Trace& trace) {
  constexpr double kMebi = 1 << 20;
  Figures figures;
  for (size_t first = 0; first < trace.gpus.size(); first += charts::kColours) {
    TraceChart load("GPU load", "load [%]", 100);
    TraceChart memory("GPU memory", "memory [GiB]", trace.gpus[first].total_mib.value_or(0) / 1024);
    TraceChart power("GPU power", "power [W]");
    for (size_t i = first; i < std::min(first + charts::kColours, trace.gpus.size()); ++i) {
      const GpuTrace& gpu = trace.gpus[i];
      const std::string name = fmt::format("GPU {}", gpu.index);
      load.add(name, gpu.time, gpu.util);
      memory.add(name, gpu.time, gpu.memory_mib, 1024);
      power.add(name, gpu.time, gpu.power_watts);
    }
    for (const TraceChart* chart : {&load, &memory, &power}) chart->draw_into(figures);
  }
  const HostTrace& host = trace.host;
  TraceChart("CPU", "busy [cores]", 1)
      .add("all processes", host.time, host.cpu)
      .add("the busiest", host.time, host.busiest_process)
      .draw_into(figures);
  TraceChart("Memory", "memory [MiB]").add("", host.time, host.memory_mib).draw_into(figures);
  TraceChart("Disk", "traffic [MiB/s]", 1)
      .add("read", host.time, host.read, kMebi)
      .add("written", host.time, host.written, kMebi)
      .draw_into(figures);
  TraceChart("Network of the whole machine", "traffic [MiB/s]", 1)
      .add("received", host.time, host.received, kMebi)
      .add("sent", host.time, host.sent, kMebi)
      .draw_into(figures);
  return figures;
}

}  // namespace muster::page
