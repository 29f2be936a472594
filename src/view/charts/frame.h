// The legend and the axes around a chart, laid out so that no two texts meet. Private to this
// module.
#pragma once

#include <string>
#include <vector>

#include "view/charts/canvas.h"
#include "view/charts/scale.h"

namespace muster::charts {

class Frame {
 public:
  // A label under a stretch of the x axis, below the ticks.
  struct Bracket {
    double from = 0, to = 0;
    std::string label;
  };
  struct Plan {
    const Axis& x_axis;
    const Axis& y_axis;
    Scale x, y;
    std::string legend_title;
    std::vector<LegendEntry> legend;
    std::vector<Bracket> brackets;
  };

  explicit Frame(const Plan& plan);

  double x(double value) const { return left_ + x_.share(value) * (right_ - left_); }
  double y(double value) const { return bottom_ - y_.share(value) * (bottom_ - top_); }

  Canvas& canvas() { return canvas_; }
  std::string finish(const std::string& title) const { return canvas_.finish(height_, title); }

 private:
  bool needs_slant() const;
  void draw_y_axis(const std::string& title);
  // These give the height that they took.
  double draw_level_labels();
  double draw_slanted_labels();
  double draw_brackets(const std::vector<Bracket>& brackets, double from_y);

  Scale x_, y_;
  Canvas canvas_;
  double left_ = 0, right_ = 0, top_ = 0, bottom_ = 0, height_ = 0;
};

}  // namespace muster::charts
