// The marks and the text of an SVG. Private to this module.
#pragma once

#include <iterator>
#include <string>
#include <string_view>
#include <vector>

#include <fmt/format.h>

namespace muster::charts {

inline constexpr double kFontSize = 12;
inline constexpr double kLineHeight = 17;
inline constexpr std::string_view kInk = "#1f2328";
inline constexpr std::string_view kGrey = "#8a8f98";

std::string_view colour(size_t index);

// An estimate on the wide side, since the reader's font is not known.
double text_width(std::string_view text);
// `text` on one line, cut in the middle to fit `width`, since labels tend to differ at their ends.
std::string fitted(std::string_view text, double width);

struct LegendEntry {
  enum class Symbol { kMarker, kLine, kDashes, kBox, kDot, kRing };

  std::string name;
  Symbol symbol = Symbol::kBox;
  size_t index = 0;  // Chooses the colour and the marker.
};

class Canvas {
 public:
  enum class Anchor { kStart, kMiddle, kEnd };

  explicit Canvas(double width) : width_(width) {}

  template <typename... Args>
  void add(fmt::format_string<Args...> format, Args&&... args) {
    fmt::format_to(std::back_inserter(body_), format, std::forward<Args>(args)...);
  }
  // `y` is the middle of the line, and `degrees` turn the text anticlockwise.
  void text(double x, double y, std::string_view content, Anchor anchor, int degrees = 0);
  void rule(double x1, double y1, double x2, double y2);
  void grid_line(double x1, double y1, double x2, double y2);
  void marker(double x, double y, size_t index, std::string_view tip = {});

  void ring(double x, double y);

  // Draws the legend at the top, in as many lines as it takes. Gives the y at which it ends.
  double legend(std::string_view title, const std::vector<LegendEntry>& entries, double left);

  std::string finish(double height, std::string_view title) const;

 private:
  void symbol(const LegendEntry& entry, double x, double y);

  double width_;
  std::string body_;
};

// A path's data: a vertical line with a cap at each end.
std::string error_bar(double x, double y1, double y2);

}  // namespace muster::charts
