// How an operation on values says that it cannot be done.
#pragma once

#include <string>
#include <string_view>

#include "base/errors.h"
#include "text/python/value.h"

namespace muster::python {

// A stretch of the source text, in bytes.
struct Place {
  size_t offset = 0;
  size_t length = 0;

  size_t end() const { return offset + length; }
};

// A TextError that lacks its place: operations see values, and only their caller sees the text.
class Failure : public Error {
 public:
  using Error::Error;
};

[[noreturn]] void fail(const std::string& message, std::string hint = {});
[[noreturn]] void fail_at(Place place, const std::string& message, std::string hint = {});

// Runs `action`, and turns a Failure into a TextError at `place`.
template <typename Action>
auto with_error_place(Place place, Action action) {
  try {
    return action();
  } catch (const Failure& failure) {
    fail_at(place, failure.what(), failure.hint());
  }
}

// A text or a value for a message: on one line, and cut short if long.
std::string excerpt(std::string_view text);
std::string excerpt(const Value& value);

// What to try where a string and a number meet. Empty for other pairs.
std::string conversion_hint(const Value& a, const Value& b);

}  // namespace muster::python
