#include <algorithm>
#include <map>
#include <set>

#include "view/charts/canvas.h"
#include "view/charts/charts.h"
#include "view/charts/markup.h"
#include "view/charts/scale.h"

namespace muster::charts {
namespace {

using enum Canvas::Anchor;
using Span = Timeline::Span;
using Track = std::vector<const Span*>;  // Spans that do not overlap, in their order.

constexpr double kTimelineWidth = 1040;
constexpr double kRight = kTimelineWidth - 30;
constexpr double kLongestName = 200;
constexpr double kWantedHeight = 420;
constexpr double kThickestTrack = 20;
constexpr double kLaneGap = 8;
constexpr size_t kFailureColour = 5;

size_t colour_of_kind(size_t kind) {
  const size_t index = kind % (kColours - 1);
  return index < kFailureColour ? index : index + 1;
}

size_t colour_of(const Span& span) {
  return span.has_failed ? kFailureColour : colour_of_kind(span.kind);
}

std::vector<Track> tracks_of(const Timeline::Lane& lane) {
  Track spans;
  for (const Span& span : lane.spans) spans.push_back(&span);
  std::ranges::stable_sort(spans, {}, &Span::from);
  std::vector<Track> tracks;
  std::multimap<double, size_t> busy_until;
  std::set<size_t> free;
  for (const Span* span : spans) {
    while (!busy_until.empty() && busy_until.begin()->first <= span->from) {
      free.insert(busy_until.extract(busy_until.begin()).mapped());
    }
    const size_t track = free.empty() ? tracks.size() : free.extract(free.begin()).value();
    if (track == tracks.size()) tracks.emplace_back();
    tracks[track].push_back(span);
    busy_until.emplace(span->to, track);
  }
  return tracks;
}

struct Clock {
  std::string_view unit;
  double seconds_per_unit;
  Scale scale;
  double left;

  double x(double seconds) const {
    return left + scale.share(seconds / seconds_per_unit) * (kRight - left);
  }
};

Clock clock_for(double seconds, double left) {
  const double size = seconds > 3 * 3600 ? 3600 : seconds > 300 ? 60 : 1;
  return {size == 1    ? "s"
          : size == 60 ? "min"
                       : "h",
          size, Scale({}, {0, seconds / size}, Scale::Ends::kTight), left};
}

void paint_of_span(const Track& track, const Clock& clock, double y, double thickness, bool merges,
                   Canvas& canvas) {
  for (size_t i = 0; i < track.size(); ++i) {
    const Span& first = *track[i];
    while (merges && i + 1 < track.size() && colour_of(*track[i + 1]) == colour_of(first) &&
           clock.x(track[i + 1]->from) - clock.x(track[i]->to) < 1) {
      ++i;
    }
    const double width = clock.x(track[i]->to) - clock.x(first.from);
    canvas.add(R"(<rect x="{:.1f}" y="{:.1f}" width="{:.1f}" height="{:.2f}" fill="{}">)",
               clock.x(first.from), y, std::max(width - 1, 1.0), thickness * 0.88,
               colour(colour_of(first)));
    if (!merges) canvas.add("<title>{}</title>", escaped(first.tip));
    canvas.add("</rect>");
  }
}

std::vector<LegendEntry> legend_of(const Timeline& chart) {
  std::set<size_t> kinds;
  bool has_failures = false;
  for (const Timeline::Lane& lane : chart.lanes) {
    for (const Span& span : lane.spans) {
      has_failures |= span.has_failed;
      if (!span.has_failed) kinds.insert(span.kind);
    }
  }
  std::vector<LegendEntry> legend;
  legend.reserve(kinds.size() + 1);
  for (const size_t kind : kinds) {
    legend.push_back({.name = chart.kinds[kind], .index = colour_of_kind(kind)});
  }
  if (has_failures) legend.push_back({.name = "failed", .index = kFailureColour});
  return legend;
}

}  // namespace

std::string draw(const Timeline& chart, const std::string& title) {
  std::vector<std::vector<Track>> lanes;
  size_t span_count = 0;
  double track_count = 0;
  double end = 0;
  double left = 0;
  for (const Timeline::Lane& lane : chart.lanes) {
    track_count += static_cast<double>(lanes.emplace_back(tracks_of(lane)).size());
    span_count += lane.spans.size();
    for (const Span& span : lane.spans) end = std::max(end, span.to);
    left = std::max(left, text_width(fitted(lane.name, kLongestName)) + 14);
  }
  const double thickness = std::min(kWantedHeight / std::max(track_count, 1.0), kThickestTrack);
  const auto height_of = [&](const std::vector<Track>& tracks) {
    return std::max(thickness * static_cast<double>(tracks.size()), kLineHeight);
  };

  Canvas canvas(kTimelineWidth);
  const Clock clock = clock_for(end, left);
  const double top = canvas.legend("", legend_of(chart), left) + kLaneGap;
  double bottom = top;
  for (const std::vector<Track>& tracks : lanes) bottom += height_of(tracks) + kLaneGap;
  for (const Tick& tick : clock.scale.ticks()) {
    const double x = clock.x(tick.value * clock.seconds_per_unit);
    canvas.grid_line(x, top, x, bottom);
    canvas.rule(x, bottom, x, bottom + 4);
    canvas.text(x, bottom + 14, tick.label, kMiddle);
  }
  canvas.rule(left, bottom, kRight, bottom);
  canvas.text((left + kRight) / 2, bottom + 33, fmt::format("time [{}]", clock.unit), kMiddle);

  double y = top + kLaneGap / 2;
  for (size_t lane = 0; lane < lanes.size(); ++lane) {
    const double height = height_of(lanes[lane]);
    if (lane > 0) canvas.grid_line(4, y - kLaneGap / 2, kRight, y - kLaneGap / 2);
    canvas.text(left - 8, y + height / 2, fitted(chart.lanes[lane].name, kLongestName), kEnd);
    const double each = height / static_cast<double>(lanes[lane].size());
    for (size_t track = 0; track < lanes[lane].size(); ++track) {
      paint_of_span(lanes[lane][track], clock, y + each * static_cast<double>(track), each,
                    span_count > Timeline::kMostSingleSpans, canvas);
    }
    y += height + kLaneGap;
  }
  return canvas.finish(bottom + 46, title);
}

}  // namespace muster::charts
