#include "formats/native/text.h"

#include "base/strings.h"

namespace muster::native {
namespace {

void require_scalar(const yaml::Node& node, std::string_view what) {
  if (node.is_blank()) {
    throw Mistake(node.span, fmt::format("{} has no value", what), "write \"\" for empty text");
  }
  if (!node.is_scalar()) {
    throw Mistake(
        node.span,
        fmt::format("{} must be one value, not a {}", what, node.is_list() ? "list" : "map"),
        "put it in quotes if it is meant as text");
  }
  if (node.text.find('\0') != std::string::npos) {
    throw Mistake(node.span, fmt::format("{} holds a NUL byte", what),
                  "no program can be given one; pass the data in a file");
  }
}

}  // namespace

Text Text::read(const yaml::Node& node, std::string_view what) {
  require_scalar(node, what);
  Text text;
  text.source_ = node.text;
  text.span_ = node.span;
  text.template_ = text.located([&] { return python::Template::parse(node.text); });
  if (text.template_.is_constant()) {
    text.constant_ =
        node.quoted ? python::Value::string(node.text) : python::Value::from_plain(node.text);
  }
  return text;
}

Text Text::read_condition(const yaml::Node& node) {
  require_scalar(node, "'where'");
  Text text;
  text.source_ = node.text;
  text.span_ = node.span;
  if (!trim(node.text).starts_with("{{")) {
    text.condition_ = text.located([&] { return python::Expression::parse(node.text); });
    return text;
  }
  text.source_ = trim(node.text);
  text.template_ = text.located([&] { return python::Template::parse(text.source_); });
  if (text.parts().size() > 1) {
    throw Mistake(node.span, "'where' must be one expression",
                  "leave the braces out, as in: lr > 0.1 and seed == 0");
  }
  return text;
}

Text Text::verbatim(std::string text, SourceSpan span) {
  Text result;
  result.constant_ = python::Value::from_plain(text);
  result.source_ = std::move(text);
  result.span_ = std::move(span);
  return result;
}

python::Value Text::evaluate(const python::Scope& scope) const {
  if (constant_) return *constant_;
  return located(
      [&] { return condition_ ? condition_->evaluate(scope) : template_.evaluate(scope); });
}

std::string Text::render(const python::Scope& scope) const {
  if (constant_) return source_;
  std::string text = located([&] { return template_.render(scope); });
  if (text.find('\0') != std::string::npos) throw Mistake(span_, "this value holds a NUL byte");
  return text;
}

std::vector<python::Reference> Text::references() const {
  return condition_ ? condition_->references() : template_.references();
}

SourceSpan Text::span_of(size_t offset, size_t length) const {
  return span_.narrowed(source_, offset, length);
}

Mistake Text::mistake(const TextError& error) const {
  constexpr const char* kGeneralHint = "this is read as Python would read it";
  return {span_of(error.offset(), error.length()), error.what(),
          error.hint().empty() ? kGeneralHint : error.hint()};
}

void require_identifier(std::string_view name, const SourceSpan& span, std::string_view what) {
  if (is_identifier(name)) return;
  throw Mistake(span, fmt::format("'{}' cannot be the name of {}", name, what),
                "use letters, digits and '_', and do not start with a digit");
}

Literal Literal::read(const yaml::Node& node) {
  if (node.is_scalar()) return of(Text::read(node, "this parameter"));
  Literal literal{.kind = node.kind, .span = node.span};
  for (const yaml::Node& item : node.items) literal.items.push_back(read(item));
  for (const auto& [key, value] : node.entries) {
    require_identifier(key.text, key.span, "a field");
    literal.keys.push_back(key.text);
    literal.items.push_back(read(value));
  }
  return literal;
}

Literal Literal::of(Text text) {
  Literal literal{.span = text.span()};
  literal.text = std::move(text);
  return literal;
}

python::Value Literal::evaluate(const python::Scope& scope) const {
  if (kind == yaml::Node::Kind::kScalar) return text.evaluate(scope);
  if (kind == yaml::Node::Kind::kList) {
    std::vector<python::Value> values;
    values.reserve(items.size());
    for (const Literal& item : items) values.push_back(item.evaluate(scope));
    return python::Value::list(std::move(values));
  }
  std::vector<std::pair<python::Value, python::Value>> entries;
  entries.reserve(items.size());
  for (size_t i = 0; i < items.size(); ++i) {
    entries.emplace_back(python::Value::string(keys[i]), items[i].evaluate(scope));
  }
  return python::Value::dict(std::move(entries));
}

void Literal::collect_texts(std::vector<const Text*>& texts) const {
  if (kind == yaml::Node::Kind::kScalar) texts.push_back(&text);
  for (const Literal& item : items) item.collect_texts(texts);
}

}  // namespace muster::native
