// What the tests of the evaluator share.
#pragma once

#include <map>
#include <string>
#include <string_view>
#include <utility>

#include <gtest/gtest.h>

#include "base/errors.h"
#include "text/python/expression.h"

namespace muster::python {

class Names : public Scope {
 public:
  Names& set(const std::string& name, Value value) {
    values_[name] = std::move(value);
    return *this;
  }
  Names& typed(const std::string& name, std::string_view text) {
    return set(name, Value::from_plain(text));
  }

  std::optional<Value> find(std::string_view name) const override {
    const auto found = values_.find(name);
    return found == values_.end() ? std::nullopt : std::optional(found->second);
  }

 private:
  std::map<std::string, Value, std::less<>> values_;
};

inline Value value_of(std::string_view text, const Scope& scope = Names()) {
  return Expression::parse(text).evaluate(scope);
}

inline std::string printed(std::string_view text, const Scope& scope = Names()) {
  return value_of(text, scope).text();
}

struct Mistake {
  std::string message;
  std::string hint;
  std::string marked;  // What a caret would underline.
  size_t offset = 0;
};

// Fails the test unless `action`, given `text`, throws TextError.
template <typename Action>
Mistake mistake_from(std::string_view text, Action action) {
  try {
    action(text);
  } catch (const TextError& error) {
    return {error.what(), error.hint(), std::string(text.substr(error.offset(), error.length())),
            error.offset()};
  }
  ADD_FAILURE() << "no error from " << text.substr(0, 100);
  return {};
}

inline Mistake mistake_in(std::string_view text, const Scope& scope = Names()) {
  return mistake_from(text, [&](std::string_view source) { value_of(source, scope); });
}

}  // namespace muster::python
