#include "formats/native/draws.h"

#include "base/strings.h"
#include "search/trials/sequence.h"

namespace muster::native {
namespace {

constexpr int kDigits = 6;
constexpr int kAttemptsPerDigit = 4;  // More digits are used only where six run out.
constexpr int kMostAttempts = 48;

}  // namespace

python::Value Draws::operator[](int64_t index) {
  const search::Dimension& dimension = param_.random.dimension;
  if (dimension.is_discrete()) return param_.random.value_of(draw(index, 0));
  while (std::ssize(texts_) <= index) {
    std::string text;
    for (int attempt = 0; attempt < kMostAttempts; ++attempt) {
      text = fmt::format("{:.{}g}", draw(texts_.size(), attempt),
                         kDigits + attempt / kAttemptsPerDigit);
      if (dimension.contains(parse_number(text).value_or(0)) && used_.insert(text).second) break;
    }
    texts_.push_back(std::move(text));
  }
  return python::Value::from_plain(texts_[index]);
}

double Draws::draw(uint64_t index, int attempt) const {
  const Distribution& random = param_.random;
  return random.dimension.quantile(
      search::unit_from(Digester().add(random.seed).add(param_.name).add(index).add(attempt)));
}

}  // namespace muster::native
