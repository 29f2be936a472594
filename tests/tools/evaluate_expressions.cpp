// Evaluates the expressions on standard input, each ended by a NUL byte, and prints a line for
// each: "ok " and the repr() of its value, or "error " and the message.
#include <iostream>
#include <string>

#include "base/errors.h"
#include "base/unicode.h"
#include "text/python/expression.h"

namespace {

class NoNames : public muster::python::Scope {
 public:
  std::optional<muster::python::Value> find(std::string_view /*name*/) const override {
    return std::nullopt;
  }
};

}  // namespace

int main() {
  for (std::string text; std::getline(std::cin, text, '\0');) {
    try {
      const auto value = muster::python::Expression::parse(text).evaluate(NoNames());
      std::cout << "ok " << value.repr() << '\n';
    } catch (const muster::TextError& error) {
      std::cout << "error " << muster::printable(error.what()) << '\n';
    }
  }
}
