// Works out ClassAd expressions. Nothing here throws: what goes wrong gives the value `error`.
#pragma once

#include <cstdint>
#include <string_view>

#include "formats/htcondor/classad/expression.h"

namespace muster::classad {

// A bare name is looked for in `inner`, then in `my`, then in `target`. Any of them may be null.
struct Context {
  const Ad* my = nullptr;
  const Ad* target = nullptr;
  const Ad* inner = nullptr;  // Such as the ad of one GPU.
  int64_t now = 0;            // Seconds since 1970, for time() and CurrentTime.
};

// Both give `undefined` for what is absent.
Value evaluate(const Expression& expression, const Context& context = {});
Value evaluate_attribute(std::string_view name, const Context& context);

// Gives `error` for a text that is no expression.
Value evaluate_text(std::string_view text, const Context& context = {});

}  // namespace muster::classad
