// The values of a campaign file: they may have `{{ }}` holes, and they know where they stand.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "base/mistake.h"
#include "text/python/template.h"
#include "text/yaml.h"

namespace muster::native {

// A scalar of a campaign file. The methods that evaluate it throw Mistake.
class Text {
 public:
  Text() = default;

  // `what` names the value in messages. Throws Mistake, as for a list where a scalar belongs.
  static Text read(const yaml::Node& node, std::string_view what);
  // An expression that needs no braces, as after `where`.
  static Text read_condition(const yaml::Node& node, std::string_view what);
  // A text whose braces mean nothing.
  static Text verbatim(std::string text, SourceSpan span);

  python::Value evaluate(const python::Scope& scope) const;
  std::string render(const python::Scope& scope) const;

  bool is_constant() const { return constant_.has_value(); }
  bool is_quoted() const { return is_quoted_; }
  const std::string& source() const { return source_; }
  const std::vector<python::Template::Part>& parts() const { return template_.parts(); }
  std::vector<python::Reference> references() const;

  const SourceSpan& span() const { return span_; }
  SourceSpan span_of(size_t offset, size_t length) const;
  Mistake mistake(const TextError& error) const;

  // Gives the errors of `action` their place in this text.
  template <typename Action>
  auto located(const Action& action) const {
    return located_at(span_, [&] {
      try {
        return action();
      } catch (const TextError& error) {
        throw mistake(error);
      }
    });
  }

 private:
  std::string source_;
  SourceSpan span_;
  python::Template template_;
  std::optional<python::Expression> condition_;
  std::optional<python::Value> constant_;
  bool is_quoted_ = false;
};

// Throws Mistake unless `name` is an identifier. `what` is what it names, such as "a field".
void require_identifier(std::string_view name, const SourceSpan& span, std::string_view what);

// Whether `name` is an identifier, or several with dots between them.
bool is_dotted_name(std::string_view name);

// Whether `path` is `name`, or goes on from it after a dot.
bool is_within(std::string_view path, std::string_view name);

// A scalar, or a list or a map of further literals. The key "a.b" stands for `b` in a map `a`.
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

}  // namespace muster::native
