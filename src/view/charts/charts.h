// Charts as SVG that stands alone: black on white, in colours that the colour-blind can tell apart.
// A page may recolour the classes "ink", "grid", "paper" and "edge". Values that are not finite, or
// not positive on a logarithmic axis, are left out.
#pragma once

#include <cmath>
#include <optional>
#include <span>
#include <string>
#include <vector>

namespace muster::charts {

inline constexpr size_t kColours = 8;

struct Tick {
  double value = 0;
  std::string label;
};

struct Axis {
  std::string title;
  bool is_log = false;
  bool is_categorical = false;  // If set, the ticks are at 0, 1, 2 and so on.
  bool has_zero = false;
  std::optional<double> reaches;  // The axis reaches at least this high.
  std::vector<Tick> ticks;        // In rising order. Round numbers are chosen if there are none.
};

// Whether positive values spread so widely, and so evenly by factors, that a log axis suits them.
bool suits_log_axis(std::vector<double> values, double least_ratio);

struct Point {
  double x = 0;
  double y = 0;
  double error = NAN;  // To either side of y.
};

struct Series {
  enum class Look {
    kLine,       // Markers with error bars, joined.
    kMarkers,    // Markers with error bars, not joined.
    kCurve,      // A line in a band.
    kRings,      // Grey and hollow, for what does not count.
    kDots,       // For thousands of points.
    kReference,  // A grey dashed line.
  };

  std::string name;  // A series without a name is not in the legend.
  Look look = Look::kLine;
  std::vector<Point> points;
  bool is_best = false;  // Its line is bold, and on top.
};

struct LineChart {
  Axis x, y;
  std::string legend_title;
  std::vector<Series> series;
};

struct BarChart {
  struct Bar {
    std::string label;
    std::string group;           // Neighbouring bars of one group stand together.
    std::vector<double> values;  // For each part, from the bottom up.
    std::vector<double> errors;  // Drawn at the top of each part. May be none.
  };

  std::string x_title;
  Axis y;
  std::vector<std::string> parts;
  std::vector<Bar> bars;
};

// A line for each item, across an upright axis for each of its values.
struct ParallelChart {
  struct Line {
    enum class Look { kBest, kGood, kPlain, kCutShort, kFailed };

    Look look = Look::kPlain;
    std::vector<double>
        values;  // For each axis. What an axis cannot show lies below it, as "none".
    std::string tip;
  };

  std::vector<Axis> axes;
  std::vector<Line> lines;
};

struct Timeline {
  // Beyond this, spans that touch are drawn as one, and none has a tip.
  static constexpr size_t kMostSingleSpans = 1500;

  struct Span {
    double from = 0, to = 0;  // Seconds.
    size_t kind = 0;          // A place in `kinds`.
    bool has_failed = false;
    std::string tip;
  };
  struct Lane {
    std::string name;
    std::vector<Span> spans;  // Spans may overlap.
  };

  std::vector<std::string> kinds;
  std::vector<Lane> lanes;
};

// `title` is for screen readers and is not drawn, since a paper has its own caption.
std::string draw(const LineChart& chart, const std::string& title);
std::string draw(const BarChart& chart, const std::string& title);
std::string draw(const ParallelChart& chart, const std::string& title);
std::string draw(const Timeline& chart, const std::string& title);

// A small area without axes, for a table's cell. Its height stands for at least `top`.
std::string sparkline(std::span<const Point> points, double top);

// Where curves have spent their second halves in a small part of the y axis, cuts off what is far
// from that, so that their ends can be told apart. Gives whether it did.
bool cut_off_starts(LineChart& chart);

// At most `most` points, each the mean of some neighbours.
std::vector<Point> thinned(std::span<const Point> points, size_t most);

}  // namespace muster::charts
