#include "view/progress/gpu_bars.h"

#include <algorithm>

#include <fmt/core.h>

#include "base/strings.h"
#include "base/unicode.h"

namespace muster {
namespace {

constexpr size_t kLongestLabel = 12;
constexpr size_t kNarrowestCell = 19;

double gibibytes(Bytes bytes) { return static_cast<double>(bytes.count) / (1 << 30); }

std::string bar(const Card& card, size_t width, const Style& style) {
  if (!card.used || !(card.total > Bytes{}))
    return "[" + style.paint(Ink::kDim, std::string(width, '?')) + "]";
  const auto columns = [&](Bytes bytes) {
    return std::min<size_t>((bytes.count * width + card.total->count / 2) / card.total->count,
                            width);
  };
  const size_t used = columns(*card.used);
  const size_t outside = std::min(columns(card.outside_memory), used);
  return fmt::format("[{}{}{}]", style.paint(Ink::kYellow, std::string(outside, '+')),
                     style.paint(Ink::kCyan, std::string(used - outside, '#')),
                     style.paint(Ink::kDim, std::string(width - used, '.')));
}

// One card's bar: exactly `width` columns, unless it is the last of its line.
std::string cell(const Card& card, size_t label_width, size_t width, bool is_last,
                 const Style& style) {
  std::string label = ellipsize(printable(card.label), kLongestLabel);
  label.append(label_width - display_width(label), ' ');
  if (width >= 30) label.insert(0, "GPU ");
  const size_t fixed = display_width(label) + 8;  // With the brackets, the load and their gaps.
  const size_t bar_width = std::clamp<size_t>((width - std::min(width, fixed)) / 3, 4, 20);
  const size_t rest = width - std::min(width, fixed + bar_width);

  std::string tail = fmt::format(" {:>12}  {}", memory_text(card), users_text(card));
  tail = rest < 14   ? ""
         : rest < 22 ? tail.substr(0, tail.find("GiB") + 3)
                     : ellipsize(tail, rest - 1);
  if (!is_last) tail.append(rest - std::min(rest, display_width(tail)), ' ');
  return fmt::format("{} {} {:>4}{}", label, bar(card, bar_width, style), load_text(card), tail);
}

}  // namespace

std::string memory_text(const Card& card) {
  return fmt::format("{}/{} GiB", card.used ? fmt::format("{:.1f}", gibibytes(*card.used)) : "?",
                     card.total ? fmt::format("{:.3g}", gibibytes(*card.total)) : "?");
}

std::string load_text(const Card& card) {
  return card.utilisation ? fmt::format("{}%", *card.utilisation) : "?";
}

std::string users_text(const Card& card) {
  if (card.is_lost) return "does not answer";
  std::vector<std::string> parts = card.holders;
  if (card.tasks > 0) parts.insert(parts.begin(), count_of(card.tasks, "task"));
  return parts.empty() ? "idle" : printable(join(parts, ", "));
}

std::string gpu_bars(const std::vector<Card>& cards, size_t most_lines, const Style& style) {
  if (cards.empty() || most_lines == 0) return "";
  size_t label_width = 0;
  for (const Card& card : cards) {
    label_width =
        std::max(label_width, std::min(display_width(printable(card.label)), kLongestLabel));
  }
  const size_t width = std::min<size_t>(style.width, 200);
  const size_t most_across = std::max<size_t>(width / (kNarrowestCell + label_width - 1), 1);
  const size_t across = std::min((cards.size() + most_lines - 1) / most_lines, most_across);
  const bool all_fit = cards.size() <= across * most_lines;
  const size_t shown = all_fit ? cards.size() : across * (most_lines - 1);

  std::string text;
  for (size_t i = 0; i < shown; ++i) {
    const bool is_last = (i + 1) % across == 0 || i + 1 == shown;
    text += cell(cards[i], label_width, width / across, is_last, style) + (is_last ? "\n" : "");
  }
  if (!all_fit) text += fmt::format("{} more GPUs\n", cards.size() - shown);
  return text;
}

}  // namespace muster
