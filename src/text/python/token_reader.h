// A parser's position among its tokens, and the messages for a token that does not belong there.
#pragma once

#include <algorithm>
#include <span>
#include <string_view>

#include "text/python/lexer.h"

namespace muster::python {

// Whether `word` cannot be a name. `lambda` can, since it is a common parameter.
bool is_reserved(std::string_view word);

class TokenReader {
 public:
  // The last token ends the input, and is never consumed.
  explicit TokenReader(std::span<const Token> tokens) : tokens_(tokens) {}

  const Token& peek(size_t ahead = 0) const {
    return tokens_[std::min(next_ + ahead, tokens_.size() - 1)];
  }
  bool at_end() const { return peek().kind == Token::Kind::kEnd; }

  // Whether the token `ahead` of the next is the word or the symbol `text`.
  bool at(std::string_view text, size_t ahead = 0) const {
    return peek(ahead).text == text && peek(ahead).kind != Token::Kind::kEnd;
  }

  const Token& take();
  bool accept(std::string_view text);

  // These throw TextError if something else comes next.
  void expect(std::string_view text);
  const Token& expect_word();
  const Token& expect_name();

  // From `offset` to the end of the last token taken.
  Place since(size_t offset) const { return {offset, tokens_[next_ - 1].place().end() - offset}; }

  [[noreturn]] void fail_expected(std::string_view wanted) const;

 private:
  std::string_view hint() const;

  std::span<const Token> tokens_;
  size_t next_ = 0;
};

}  // namespace muster::python
