#include "formats/native/text.h"

#include <algorithm>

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

using DottedFields = std::vector<std::pair<std::string_view, python::Value>>;

python::Value nested_map(const DottedFields& fields) {
  std::vector<std::pair<python::Value, python::Value>> entries;
  entries.reserve(fields.size());
  for (const auto& [key, value] : fields) {
    const std::string_view head = key.substr(0, key.find('.'));
    DottedFields inner;
    for (size_t i = 0; head != key && i < fields.size(); ++i) {
      if (is_within(fields[i].first, head))
        inner.emplace_back(fields[i].first.substr(head.size() + 1), fields[i].second);
    }
    if (!inner.empty() && inner.front().first != key.substr(head.size() + 1)) continue;
    entries.emplace_back(python::Value::string(std::string(head)),
                         inner.empty() ? value : nested_map(inner));
  }
  return python::Value::dict(std::move(entries));
}

void check_field(const yaml::Node& key, const yaml::Node& map) {
  constexpr ptrdiff_t kMostDots = 50;  // nested_map() recurses for each.
  if (!is_dotted_name(key.text) || std::ranges::count(key.text, '.') > kMostDots)
    require_identifier(key.text, key.span, "a field");
  for (size_t dot = key.text.find('.'); dot != std::string::npos;
       dot = key.text.find('.', dot + 1)) {
    const std::string outer = key.text.substr(0, dot);
    if (map.find(outer) == nullptr) continue;
    throw Mistake(key.span, fmt::format("'{}' cannot stand beside the field '{}'", key.text, outer),
                  "rename one of them");
  }
}

}  // namespace

Text Text::read(const yaml::Node& node, std::string_view what) {
  require_scalar(node, what);
  Text text;
  text.source_ = node.text;
  text.span_ = node.span;
  text.is_quoted_ = node.quoted;
  text.template_ = text.located([&] { return python::Template::parse(node.text); });
  if (text.template_.is_constant()) {
    text.constant_ =
        node.quoted ? python::Value::string(node.text) : python::Value::from_plain(node.text);
  }
  return text;
}

Text Text::read_condition(const yaml::Node& node, std::string_view what) {
  require_scalar(node, what);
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
    throw Mistake(node.span, fmt::format("{} must be one expression", what),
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

bool is_dotted_name(std::string_view name) {
  return std::ranges::all_of(split(name, '.'), is_identifier);
}

bool is_within(std::string_view path, std::string_view name) {
  return path.starts_with(name) && (path.size() == name.size() || path[name.size()] == '.');
}

Literal Literal::read(const yaml::Node& node) {
  if (node.is_scalar()) return of(Text::read(node, "this parameter"));
  Literal literal{.kind = node.kind, .span = node.span};
  for (const yaml::Node& item : node.items) literal.items.push_back(read(item));
  for (const auto& [key, value] : node.entries) {
    check_field(key, node);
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
  DottedFields fields;
  fields.reserve(items.size());
  for (size_t i = 0; i < items.size(); ++i) fields.emplace_back(keys[i], items[i].evaluate(scope));
  return nested_map(fields);
}

void Literal::collect_texts(std::vector<const Text*>& texts) const {
  if (kind == yaml::Node::Kind::kScalar) texts.push_back(&text);
  for (const Literal& item : items) item.collect_texts(texts);
}

}  // namespace muster::native
