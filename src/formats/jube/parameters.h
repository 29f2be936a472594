// The parameters of one workpackage, on their way from definitions to values.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "formats/jube/benchmark.h"
#include "formats/jube/substitution.h"
#include "formats/jube/tags.h"

namespace muster::jube {

struct Binding {
  enum class Stage : uint8_t {
    kScript,  // To be filled in and evaluated.
    kText,    // To be filled in.
    kList,    // To be split, into a workpackage for each part.
    kValue,
  };

  const Parameter* parameter = nullptr;
  std::string text;  // Escaped as in substitution.h.
  Stage stage = Stage::kValue;
  bool is_swept = false;  // The value came from a list.

  static Binding of(const Parameter& parameter);
  const std::string& name() const { return parameter->name; }
  std::string value() const { return unescape(text); }
};

using Bindings = std::vector<Binding>;

// Null if none has that name. The result is const if `bindings` is.
auto* find_binding(auto& bindings, std::string_view name) {
  const auto found = std::ranges::find(bindings, name, &Binding::name);
  return found == bindings.end() ? nullptr : &*found;
}

// The parts of `text`, trimmed. Without a separator in it, `text` stays as it is.
std::vector<std::string> split_values(std::string_view text, std::string_view separator);

struct EvaluationContext {
  Lookup variables;  // The `jube_` variables that are known so far.
  // Whether an unknown name may yet get a value, so that a script has to wait for it.
  std::function<bool(std::string_view name)> may_come;
  const Tags& tags;
  bool makes_lists = true;
};

// Fills in and evaluates the bindings that wait for no list or coming name. Throws InputError.
void advance(Bindings& bindings, const EvaluationContext& evaluation);

// Gives every binding its value, once no more names may come. References that form a circle stay as
// text, with a warning. Throws InputError, also for a value of the wrong type.
void finish(Bindings& bindings, const EvaluationContext& evaluation, Diagnostics& diagnostics);

// Lets values be filled in further, now that more names are known.
void reopen(Bindings& bindings);

}  // namespace muster::jube
