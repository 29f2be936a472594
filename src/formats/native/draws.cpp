#include "formats/native/draws.h"

#include <cmath>

#include "base/strings.h"

namespace muster::native {
namespace {

constexpr int kDigits = 6;
constexpr int kAttemptsPerDigit = 4;  // More digits are used only where six run out.
constexpr int kMostAttempts = 48;

}  // namespace

python::Value Draws::operator[](int64_t index) {
  while (std::ssize(texts_) <= index) {
    std::string text;
    for (int attempt = 0; attempt < kMostAttempts; ++attempt) {
      text = draw(texts_.size(), attempt);
      const double value = parse_number(text).value_or(0);
      if (value >= param_.random.low && value <= param_.random.high && used_.insert(text).second)
        break;
    }
    texts_.push_back(std::move(text));
  }
  return python::Value::from_plain(texts_[index]);
}

std::string Draws::draw(uint64_t index, int attempt) const {
  const Distribution& random = param_.random;
  const uint64_t bits =
      Digester().add(random.seed).add(param_.name).add(index).add(attempt).value();
  const double unit = std::ldexp(static_cast<double>(bits >> 11), -53);
  const double value = random.is_logarithmic
                           ? std::exp(std::lerp(std::log(random.low), std::log(random.high), unit))
                           : std::lerp(random.low, random.high, unit);
  return fmt::format("{:.{}g}", value, kDigits + attempt / kAttemptsPerDigit);
}

}  // namespace muster::native
