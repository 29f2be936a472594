#include "formats/jube/parameters.h"

#include <set>

#include "base/errors.h"
#include "base/strings.h"
#include "base/unicode.h"
#include "formats/jube/scripts.h"

namespace muster::jube {
namespace {

using Stage = Binding::Stage;

constexpr size_t kLongestExcerpt = 200;

bool is_list(const Binding& binding) {
  const std::string& separator = binding.parameter->separator;
  return !separator.empty() && binding.text.find(separator) != std::string::npos;
}

std::string run_script(const Parameter& parameter, const std::string& script, const Tags& tags) {
  try {
    return evaluate(parameter.mode, script, tags);
  } catch (const Error& error) {
    refuse(parameter.span,
           fmt::format("'{}' cannot be evaluated: {}", parameter.name, error.what()),
           script == parameter.text ? ""
                                    : "with its parameters filled in, it reads: " +
                                          ellipsize(printable(script), kLongestExcerpt));
  }
}

// Gives the binding that `binding` waits for, if that is why it has not moved on. With
// `breaks_circle` it waits for none.
const Binding* advance_one(Binding& binding, const Bindings& all,
                           const EvaluationContext& evaluation, bool breaks_circle) {
  const Binding* awaited = nullptr;
  const Lookup lookup = [&](std::string_view name) -> std::optional<std::string> {
    const Binding* other = find_binding(all, name);
    if (other == nullptr) return evaluation.variables(name);
    if (other->stage == Stage::kValue) return other->text;
    if (breaks_circle) return fmt::format("$${}", name);
    awaited = other;
    return std::nullopt;
  };
  std::string text;
  try {
    text = substitute(binding.text, lookup);
  } catch (const Error& error) {
    refuse(binding.parameter->span, error.what(), error.hint());
  }
  if (awaited != nullptr) return awaited;

  if (binding.stage == Stage::kScript) {
    if (std::ranges::any_of(names_in(text), evaluation.may_come)) return nullptr;
    text = escape(run_script(*binding.parameter, unescape(text), evaluation.tags));
  }
  const bool has_changed = binding.stage == Stage::kScript || text != binding.text;
  binding.text = std::move(text);
  binding.stage =
      evaluation.makes_lists && has_changed && is_list(binding) ? Stage::kList : Stage::kValue;
  return nullptr;
}

bool is_open(const Binding& binding) {
  return binding.stage == Stage::kScript || binding.stage == Stage::kText;
}

// Empty text, and text that is left to the shell, may stand for a number.
void check_type(const Binding& binding) {
  const Parameter& parameter = *binding.parameter;
  if (parameter.type == Type::kString) return;
  const std::string_view text = trim(binding.text);
  if (text.empty() || parse_number(text) || text.find('$') != std::string_view::npos) return;
  refuse(parameter.span,
         fmt::format("'{}' is of type {}, and its value is '{}'", parameter.name,
                     name_of(parameter.type), ellipsize(printable(text), kLongestExcerpt)),
         parameter.mode == Mode::kText ? "a calculation needs mode=\"python\"" : "");
}

}  // namespace

Binding Binding::of(const Parameter& parameter) {
  Binding binding{&parameter, parameter.text, Stage::kScript};
  if (parameter.mode == Mode::kText) binding.stage = is_list(binding) ? Stage::kList : Stage::kText;
  return binding;
}

std::vector<std::string> split_values(std::string_view text, std::string_view separator) {
  if (separator.empty() || text.find(separator) == std::string_view::npos)
    return {std::string(text)};
  std::vector<std::string> values;
  for (size_t at = text.find(separator); at != std::string_view::npos; at = text.find(separator)) {
    values.emplace_back(trim(text.substr(0, at)));
    text.remove_prefix(at + separator.size());
  }
  values.emplace_back(trim(text));
  return values;
}

void advance(Bindings& bindings, const EvaluationContext& evaluation) {
  for (bool has_moved = true; has_moved;) {
    has_moved = false;
    for (Binding& binding : bindings) {
      if (!is_open(binding)) continue;
      advance_one(binding, bindings, evaluation, false);
      has_moved |= binding.stage == Stage::kValue;
    }
  }
}

void finish(Bindings& bindings, const EvaluationContext& evaluation, Diagnostics& diagnostics) {
  for (;;) {
    advance(bindings, evaluation);
    const auto open = std::ranges::find_if(bindings, is_open);
    if (open == bindings.end()) break;
    // The open binding may only wait for a circle, without being on it.
    Binding* member = &*open;
    for (std::set<const Binding*> seen; seen.insert(member).second;) {
      member = find_binding(bindings, advance_one(*member, bindings, evaluation, false)->name());
    }
    diagnostics
        .warning(member->parameter->span, "'{}' refers to itself, so that reference stays as it is",
                 member->name())
        .hint(fmt::format("write $${} for the shell's variable", member->name()));
    advance_one(*member, bindings, evaluation, true);
  }
  std::ranges::for_each(bindings, check_type);
}

void reopen(Bindings& bindings) {
  for (Binding& binding : bindings) {
    if (binding.stage == Stage::kValue && !names_in(binding.text).empty())
      binding.stage = Stage::kText;
  }
}

}  // namespace muster::jube
