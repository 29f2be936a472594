#include "text/python/expression.h"

#include "text/python/evaluator.h"
#include "text/python/lexer.h"
#include "text/python/parser.h"
#include "text/python/resolver.h"
#include "text/python/token_reader.h"

namespace muster::python {

Expression::Expression(Syntax syntax) : syntax_(std::make_shared<Syntax>(std::move(syntax))) {}

Expression Expression::parse(std::string_view text) {
  return Expression(resolve(parse_tokens(text, tokenize(text, 0, Context::kWhole))));
}

bool Expression::is_keyword(std::string_view name) { return is_reserved(name); }

Value Expression::evaluate(const Scope& scope) const {
  Budget budget;
  return evaluate_syntax(*syntax_, scope, budget);
}

const std::vector<Reference>& Expression::references() const { return syntax_->references; }

}  // namespace muster::python
