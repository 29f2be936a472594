// Figures whose x axis is the clock.
#include <algorithm>
#include <cmath>
#include <deque>
#include <numeric>
#include <set>

#include <fmt/core.h>

#include "base/strings.h"
#include "view/charts/charts.h"
#include "view/page/figures.h"

namespace muster::page {
namespace {

using namespace std::chrono_literals;

constexpr size_t kMostLanes = 64;
constexpr size_t kMostTracePoints = 400;

using Seat = std::pair<std::string, std::vector<std::string>>;  // A host, and cards of it.

// What the timeline needs of an attempt.
struct Stay {
  Timestamp from, to;
  const Seat* seat = nullptr;
  charts::Timeline::Span span;  // Without its times.
};

std::deque<Stay> stays_of(const RunHistory& history, const std::vector<std::string>& steps,
                          Timestamp now, std::set<Seat>& seats) {
  std::deque<Stay> stays;
  history.for_each([&](const Attempt& attempt) {
    const Timestamp from = attempt.start.at;
    const Timestamp to = std::max(attempt.outcome ? attempt.outcome->at : now, from);
    const auto step = static_cast<size_t>(std::ranges::find(steps, attempt.step) - steps.begin());
    charts::Timeline::Span span{.kind = step % steps.size(), .has_failed = attempt.has_failed()};
    if (stays.size() < charts::Timeline::kMostSingleSpans)
      span.tip =
          fmt::format("task {}: {}, {}", attempt.task, attempt.label, format_duration(to - from));
    const Seat& seat = *seats.emplace(attempt.start.host, attempt.start.allocation.cards).first;
    stays.push_back({from, to, &seat, std::move(span)});
  });
  return stays;
}

std::string card_name(const RunHistory& history, const std::string& host, const std::string& card) {
  if (card.starts_with("index:")) return "GPU " + card.substr(card.find(':') + 1);
  const std::vector<Facts>& machine = history.machine(host);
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

std::vector<std::string> lanes_of(const Seat& seat, const RunHistory& history, Lanes lanes,
                                  int64_t hosts) {
  const auto& [host, cards] = seat;
  if (lanes == Lanes::kOne) return {count_of(hosts, "host")};
  const std::string name =
      host.empty() || is_digit(host.back()) ? host : host.substr(0, host.find('.'));
  std::vector<std::string> names;
  for (const std::string& card : cards) {
    if (lanes == Lanes::kByCard) names.push_back(name + ", " + card_name(history, host, card));
  }
  return names.empty() ? std::vector{name} : names;
}

// Gives each span its seconds from the first start, without long stretches in which nothing ran,
// and returns the length of those.
Duration set_times(std::deque<Stay>& stays) {
  std::vector<size_t> order(stays.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::sort(order, {}, [&](size_t i) { return stays[i].from; });
  const Timestamp first = stays[order.front()].from;
  const Timestamp last = std::ranges::max_element(stays, {}, &Stay::to)->to;
  Duration skipped{};
  Timestamp busy_until = first;
  for (const size_t i : order) {
    auto& [from, to, seat, span] = stays[i];
    const Duration pause = from - busy_until;
    if (pause > std::max<Duration>(30s, (last - first) / 10)) skipped += pause;
    span.from = to_seconds(from - first - skipped);
    span.to = span.from + to_seconds(to - from);
    busy_until = std::max(busy_until, to);
  }
  return skipped;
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
  std::set<Seat> seats;
  std::deque<Stay> stays = stays_of(history, steps, now, seats);
  if (stays.empty()) return {};
  const Duration skipped = set_times(stays);
  std::set<std::string> hosts;
  for (const auto& [host, cards] : seats) hosts.insert(host);
  std::map<std::string, std::vector<charts::Timeline::Span>, decltype(&natural_less)> spans(
      natural_less);
  for (const Lanes lanes : {Lanes::kByCard, Lanes::kByHost, Lanes::kOne}) {
    spans.clear();
    for (const Stay& stay : stays) {
      for (const std::string& lane : lanes_of(*stay.seat, history, lanes, std::ssize(hosts)))
        spans[lane].push_back(stay.span);
    }
    if (spans.size() <= kMostLanes) break;
  }
  charts::Timeline chart{.kinds = steps};
  for (auto& [name, lane] : spans) chart.lanes.push_back({name, std::move(lane)});
  const std::string title = "Attempts on hosts and GPUs";
  const std::string caption =
      skipped > 0s ? fmt::format("{} in which nothing ran are cut out.", format_duration(skipped))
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
