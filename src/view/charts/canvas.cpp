#include "view/charts/canvas.h"

#include <array>
#include <utility>

#include "base/unicode.h"
#include "view/charts/charts.h"
#include "view/charts/markup.h"

namespace muster::charts {
namespace {

// Okabe and Ito's palette, with a grey that shows on dark pages too in place of their black.
constexpr std::array<std::string_view, kColours> kPalette = {
    "#0072b2", "#e69f00", "#009e73", "#cc79a7", "#56b4e9", "#d55e00", "#777777", "#f0e442"};

// Paths around the present point, so that series differ in print without colour too.
constexpr std::array<std::string_view, 5> kMarkers = {"m-4 0a4 4 0 1 0 8 0a4 4 0 1 0-8 0",
                                                      "m-3.5-3.5h7v7h-7z", "m0-5 4.7 8.4h-9.4z",
                                                      "m0-5 5 5-5 5-5-5z", "m0 5 4.7-8.4h-9.4z"};

constexpr double kSymbolWidth = 22;
constexpr double kLegendGap = 10;

double width_in_ems(char32_t character) {
  const auto is_among = [&](std::u32string_view set) { return set.find(character) != set.npos; };
  if (character > 0x24f) return character == U'−' ? 0.84 : 1.15;
  if (is_among(U" .,:;'|ijlI")) return 0.33;
  if (is_among(U"frt-()[]/!")) return 0.42;
  if (is_among(U"_sczy")) return 0.56;
  if (is_among(U"mwMW%@")) return 1;
  return (character >= 'A' && character <= 'Z') || is_among(U"=+<>&#~^×") ? 0.82 : 0.64;
}

}  // namespace

std::string_view colour(size_t index) { return kPalette[index % kPalette.size()]; }

double text_width(std::string_view text) {
  double ems = 0;
  while (!text.empty()) ems += width_in_ems(take_character(text).value_or('m'));
  return ems * kFontSize;
}

std::string fitted(std::string_view text, double width) {
  std::string whole = printable(text);
  if (text_width(whole) <= width) return whole;
  const std::string_view view = whole;
  const double half = (width - text_width("…")) / 2;
  if (half < kFontSize / 2) return "";
  size_t head = 0;
  size_t tail = view.size();
  for (size_t at = 1; at < view.size(); ++at) {
    if (is_continuation_byte(view[at])) continue;
    if (text_width(view.substr(0, at)) > half) break;
    head = at;
  }
  for (size_t at = view.size() - 1; at > head; --at) {
    if (is_continuation_byte(view[at])) continue;
    if (text_width(view.substr(at)) > half) break;
    tail = at;
  }
  return fmt::format("{}…{}", view.substr(0, head), view.substr(tail));
}

std::string error_bar(double x, double y1, double y2) {
  return fmt::format("M{:.1f} {:.1f}h6m-3 0V{:.1f}m-3 0h6", x - 3, y1, y2);
}

void Canvas::text(double x, double y, std::string_view content, Anchor anchor, int degrees) {
  if (content.empty()) return;
  // Not every program that reads SVG knows dominant-baseline.
  add(R"(<text x="{:.1f}" y="{:.1f}")", x, y + 0.35 * kFontSize);
  if (anchor != Anchor::kStart) {
    add(R"( text-anchor="{}")", anchor == Anchor::kEnd ? "end" : "middle");
  }
  if (degrees != 0) add(R"svg( transform="rotate({} {:.1f} {:.1f})")svg", -degrees, x, y);
  add(">{}</text>", escaped(content));
}

void Canvas::rule(double x1, double y1, double x2, double y2) {
  add(R"(<path class="ink" stroke="{}" d="M{:.1f} {:.1f}L{:.1f} {:.1f}"/>)", kInk, x1, y1, x2, y2);
}

void Canvas::grid_line(double x1, double y1, double x2, double y2) {
  add(R"(<path class="grid" stroke="#e6e8eb" d="M{:.1f} {:.1f}L{:.1f} {:.1f}"/>)", x1, y1, x2, y2);
}

void Canvas::marker(double x, double y, size_t index, std::string_view tip) {
  add(R"(<path fill="{}" d="M{:.1f} {:.1f}{}">)", colour(index), x, y,
      kMarkers[index % kMarkers.size()]);
  if (!tip.empty()) add("<title>{}</title>", escaped(tip));
  add("</path>");
}

void Canvas::ring(double x, double y) {
  add(R"(<circle fill="none" stroke="{}" stroke-width="1.2" cx="{:.1f}" cy="{:.1f}" r="3.2"/>)",
      kGrey, x, y);
}

void Canvas::symbol(const LegendEntry& entry, double x, double y) {
  using enum LegendEntry::Symbol;
  if (entry.symbol == kRing) return ring(x + 10, y);
  if (entry.symbol == kMarker || entry.symbol == kDot) {
    if (entry.symbol == kMarker) return marker(x + 10, y, entry.index);
    add(R"(<circle fill="{}" cx="{:.1f}" cy="{:.1f}" r="3"/>)", colour(entry.index), x + 10, y);
  } else if (entry.symbol == kBox) {
    add(R"(<path fill="{}" d="M{:.1f} {:.1f}h11v11h-11z"/>)", colour(entry.index), x + 5, y - 5.5);
  } else {
    const bool is_dashed = entry.symbol == kDashes;
    add(R"(<path stroke="{}" stroke-width="2"{} d="M{:.1f} {:.1f}h17"/>)",
        is_dashed ? kGrey : colour(entry.index), is_dashed ? R"( stroke-dasharray="4 2.5")" : "", x,
        y);
  }
}

double Canvas::legend(std::string_view title, const std::vector<LegendEntry>& entries,
                      double left) {
  if (entries.empty()) return 0;
  const double room = width_ - left - 4;
  double x = left;
  double y = kLineHeight / 2 + 2;
  const auto take = [&](double width) {
    if (x > left && x + width > left + room) {
      x = left;
      y += kLineHeight;
    }
    return std::exchange(x, x + width + kLegendGap);
  };
  if (!title.empty()) {
    const std::string shown = fitted(std::string(title) + ":", room);
    text(take(text_width(shown) - kLegendGap / 2), y, shown, Anchor::kStart);
  }
  for (const LegendEntry& entry : entries) {
    const std::string shown = fitted(entry.name, room - kSymbolWidth);
    const double start = take(kSymbolWidth + text_width(shown));
    symbol(entry, start, y);
    text(start + kSymbolWidth, y, shown, Anchor::kStart);
  }
  return y + kLineHeight / 2;
}

std::string Canvas::finish(double height, std::string_view title) const {
  return fmt::format(
      R"(<svg xmlns="http://www.w3.org/2000/svg" width="{0:.0f}" height="{1:.0f}" )"
      R"(viewBox="0 0 {0:.0f} {1:.0f}" role="img" aria-label="{2}" fill="{3}" font-size="{4}" )"
      R"(font-family="Helvetica, Arial, sans-serif">)"
      R"(<rect class="paper" width="{0:.0f}" height="{1:.0f}" fill="#fff"/>{5}</svg>)",
      width_, height, escaped(title), kInk, kFontSize, body_);
}

}  // namespace muster::charts
