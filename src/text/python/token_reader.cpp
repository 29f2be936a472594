#include "text/python/token_reader.h"

#include <array>

#include <fmt/core.h>

namespace muster::python {

bool is_reserved(std::string_view word) {
  constexpr auto kReserved =
      std::to_array<std::string_view>({"and", "or", "not", "in", "is", "if", "else", "for", "None",
                                       "True", "False", "true", "false"});
  return std::ranges::find(kReserved, word) != kReserved.end();
}

const Token& TokenReader::take() {
  const Token& token = peek();
  if (!at_end()) ++next_;
  return token;
}

bool TokenReader::accept(std::string_view text) {
  if (!at(text)) return false;
  take();
  return true;
}

void TokenReader::expect(std::string_view text) {
  if (!accept(text)) fail_expected(fmt::format("'{}'", text));
}

const Token& TokenReader::expect_word() {
  if (peek().kind != Token::Kind::kWord) fail_expected("a name");
  return take();
}

const Token& TokenReader::expect_name() {
  if (is_reserved(peek().text)) fail_expected("a name");
  return expect_word();
}

void TokenReader::fail_expected(std::string_view wanted) const {
  if (!at_end()) {
    const std::string found = excerpt(peek().text);
    fail_at(peek().place(),
            peek().kind == Token::Kind::kString
                ? fmt::format("expected {}, not {}", wanted, found)
                : fmt::format("expected {}, not '{}'", wanted, found),
            std::string(hint()));
  }
  if (next_ == 0) fail_at(peek().place(), "the expression is empty");
  const Token& last = tokens_[next_ - 1];
  fail_at(last.place(), fmt::format("expected {} after '{}'", wanted, excerpt(last.text)),
          wanted == "'else'" ? "a choice needs both sides: a if condition else b"
                             : "the expression ends too soon; finish it");
}

std::string_view TokenReader::hint() const {
  if (at("=")) return "to compare, write '=='";
  if (at("for")) return "a loop goes in brackets: [x for x in values]";
  if (at("if")) return "a choice is written as: a if condition else b";
  if (at("*") || at("**")) return "there is no unpacking with '*'; join lists with '+'";
  if (next_ == 0) return at(".") ? "for literal braces, write {{ '{{' }}" : "";
  const Token& last = tokens_[next_ - 1];
  if (last.text == "lambda") return "a lambda can only be passed to map(), filter() or key=";
  if (peek().kind == Token::Kind::kWord && last.kind == Token::Kind::kNumber &&
      last.place().end() == peek().offset) {
    return "text needs quotes, as in '4G'";
  }
  if (peek().kind != Token::Kind::kSymbol && last.kind != Token::Kind::kSymbol) {
    return "put an operator or a comma between two values, and text in quotes";
  }
  return "";
}

}  // namespace muster::python
