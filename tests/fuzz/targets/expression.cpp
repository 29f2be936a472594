// Python expressions, alone and in `{{ }}`.
#include "base/errors.h"
#include "fuzz/harness.h"
#include "text/encoding.h"
#include "text/python/template.h"

namespace muster::fuzz {
namespace {

using python::Value;

class Names : public python::Scope {
 public:
  std::optional<Value> find(std::string_view name) const override {
    if (name == "n") return Value::from_plain("010");
    if (name == "x") return Value::from_plain("1e-2");
    if (name == "s") return Value::string("a b/größe.pt");
    if (name == "l") return Value::list({Value::integer(INT64_MIN), Value::integer(INT64_MAX)});
    if (name == "d") return Value::dict({{Value::string("k"), Value()}});
    return std::nullopt;
  }
};

}  // namespace

void try_input(std::string_view input) {
  const std::string text = decode_source("expression", std::string(input))->text;
  try {
    const Value value = text.find("{{") != std::string::npos
                            ? python::Template::parse(text).evaluate(Names())
                            : python::Expression::parse(text).evaluate(Names());
    require(value.is_string() || !value.text().empty(), "a value can be printed");
  } catch (const TextError& error) {
    require(error.offset() <= text.size(), "a mistake is within the text");
  }
}

}  // namespace muster::fuzz
