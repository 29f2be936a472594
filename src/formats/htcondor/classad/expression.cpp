#include "formats/htcondor/classad/expression.h"

#include <algorithm>

#include "base/errors.h"
#include "base/strings.h"

namespace muster::classad {
namespace {

void collect_clauses(const Expression& node, std::vector<Expression>& clauses) {
  if (node->kind == Node::Kind::kGroup ||
      (node->kind == Node::Kind::kBinary && node->name == "&&")) {
    for (const Expression& operand : node->operands) collect_clauses(operand, clauses);
  } else {
    clauses.push_back(node);
  }
}

void collect_references(const Expression& node, std::vector<Expression>& references) {
  if (node->kind == Node::Kind::kAttribute) references.push_back(node);
  for (const Expression& operand : node->operands) collect_references(operand, references);
}

}  // namespace

Expression constant(Value value) {
  return std::make_shared<const Node>(Node{.value = std::move(value)});
}

std::vector<Expression> clauses_of(const Expression& expression) {
  std::vector<Expression> clauses;
  if (expression) collect_clauses(expression, clauses);
  return clauses;
}

std::vector<Expression> references_in(const Expression& expression) {
  std::vector<Expression> references;
  if (expression) collect_references(expression, references);
  return references;
}

bool mentions(const Expression& expression, std::string_view attribute) {
  return std::ranges::any_of(references_in(expression), [&](const Expression& reference) {
    return is_same_name(reference->name, attribute);
  });
}

void Ad::set(std::string_view name, Expression expression) {
  attributes_.insert_or_assign(std::string(name), std::move(expression));
}

void Ad::update(const Ad& other) {
  for (const auto& [name, expression] : other.attributes_) set(name, expression);
}

Expression Ad::find(std::string_view name) const {
  const auto found = attributes_.find(name);
  return found != attributes_.end() ? found->second : nullptr;
}

Ad Ad::from_lines(std::string_view text) {
  Ad ad;
  for (const std::string_view line : split(text, '\n')) {
    const size_t equals = line.find('=');
    if (equals == std::string_view::npos) continue;
    try {
      ad.set(trim(line.substr(0, equals)), parse(line.substr(equals + 1)));
    } catch (const TextError&) {
      continue;
    }
  }
  return ad;
}

}  // namespace muster::classad
