// The values of a campaign file: they may have `{{ }}` holes, and they know where they stand.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "base/diagnostics.h"
#include "base/errors.h"
#include "text/python/template.h"
#include "text/yaml.h"

namespace muster::native {

// Something wrong in the file that shows only when a value is worked out.
class Mistake : public Error {
 public:
  Mistake(SourceSpan span, const std::string& message, std::string hint = {})
      : Error(message, std::move(hint)), span_(std::move(span)) {}

  // `task` is the label of the task for which the value was worked out, if that tells anything.
  void report(Diagnostics& diagnostics, std::string_view task = {}) const {
    diagnostics.error(span_, "{}{}{}", what(), task.empty() ? "" : ", for ", task).hint(hint());
  }

 private:
  SourceSpan span_;
};

// A scalar of a campaign file. The methods that evaluate it throw Mistake.
class Text {
 public:
  Text() = default;

  // `what` names the value in messages. Throws Mistake, as for a list where a scalar belongs.
  static Text read(const yaml::Node& node, std::string_view what);
  // An expression that needs no braces, as after `where`.
  static Text read_condition(const yaml::Node& node);
  // A text whose braces mean nothing.
  static Text verbatim(std::string text, SourceSpan span);

  python::Value evaluate(const python::Scope& scope) const;
  std::string render(const python::Scope& scope) const;

  bool is_constant() const { return constant_.has_value(); }
  const std::string& source() const { return source_; }
  const std::vector<python::Template::Part>& parts() const { return template_.parts(); }
  std::vector<python::Reference> references() const;

  const SourceSpan& span() const { return span_; }
  SourceSpan span_of(size_t offset, size_t length) const;
  Mistake mistake(const TextError& error) const;

 private:
  std::string source_;
  SourceSpan span_;
  python::Template template_;
  std::optional<python::Expression> condition_;
  std::optional<python::Value> constant_;
};

// A scalar, or a list or a map of further literals.
struct Literal {
  yaml::Node::Kind kind = yaml::Node::Kind::kScalar;
  Text text;                      // Of a scalar.
  std::vector<Literal> items;     // A list's items, or a map's values.
  std::vector<std::string> keys;  // A map's keys.
  SourceSpan span;

  static Literal read(const yaml::Node& node);  // Throws Mistake.
  static Literal of(Text text);

  python::Value evaluate(const python::Scope& scope) const;
  void collect_texts(std::vector<const Text*>& texts) const;
};

// Runs `action`, and reports the Mistake that it may throw. Gives whether there was none.
template <typename Action>
bool attempt(Diagnostics& diagnostics, const Action& action) {
  try {
    action();
    return true;
  } catch (const Mistake& mistake) {
    mistake.report(diagnostics);
    return false;
  }
}

}  // namespace muster::native
