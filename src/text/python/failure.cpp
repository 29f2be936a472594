#include "text/python/failure.h"

#include <fmt/core.h>

#include "base/unicode.h"

namespace muster::python {

void fail(const std::string& message, std::string hint) { throw Failure(message, std::move(hint)); }

void fail_at(Place place, const std::string& message, std::string hint) {
  throw TextError(message, std::move(hint), place.offset, place.length);
}

std::string excerpt(std::string_view text) {
  constexpr size_t kWidth = 40;
  constexpr size_t kEnoughBytes = 8 * kWidth;
  return ellipsize(printable(text.substr(0, kEnoughBytes)), kWidth);
}

std::string excerpt(const Value& value) { return excerpt(value.repr()); }

std::string conversion_hint(const Value& a, const Value& b) {
  if (!(a.is_string() && b.is_number()) && !(a.is_number() && b.is_string())) return {};
  return fmt::format("{} is a string: convert it with int() or float(), or the number with str()",
                     excerpt(a.is_string() ? a : b));
}

}  // namespace muster::python
