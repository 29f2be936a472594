#include "text/python/lexer.h"

#include <algorithm>
#include <array>
#include <charconv>

#include <fmt/core.h>

#include "base/strings.h"
#include "base/unicode.h"
#include "text/python/budget.h"
#include "text/python/containers.h"

namespace muster::python {
namespace {

constexpr std::string_view kOpeners = "([{";
constexpr std::string_view kClosers = ")]}";
constexpr std::string_view kSingleSymbols = "()[]{}+-*/%&|^~<>=,:.";
constexpr auto kDoubleSymbols =
    std::to_array<std::string_view>({"**", "//", "<<", ">>", "<=", ">=", "==", "!="});

// An operator from another language, and what to write instead.
struct Foreign {
  std::string_view symbol;
  std::string_view hint;
};
constexpr auto kForeign = std::to_array<Foreign>({
    {"&&", "write 'and'"},
    {"||", "write 'or'"},
    {"===", "write '=='"},
    {"<>", "write '!='"},
    {"?", "a choice is written as: a if condition else b"},
    {"$", "write the name without '$'"},
});

bool is_quote(char c) { return c == '\'' || c == '"'; }

bool is_string_prefix(std::string_view word) {
  const std::string prefix = to_lower(word);
  return prefix == "r" || prefix == "f" || prefix == "u" || prefix == "rf" || prefix == "fr";
}

// One quote or three, from the front of `text`.
std::string_view opening_quotes(std::string_view text) {
  return text.substr(0, text.starts_with("'''") || text.starts_with(R"(""")") ? 3 : 1);
}

class Lexer {
 public:
  Lexer(std::string_view source, size_t offset, Context context)
      : source_(source), start_(offset), at_(offset), context_(context) {}

  std::vector<Token> run() {
    std::vector<Token> tokens;
    for (skip_blanks(); at_ < source_.size() && terminator().empty(); skip_blanks()) {
      const size_t begin = at_;
      const Token::Kind kind = scan();
      tokens.push_back({kind, source_.substr(begin, at_ - begin), begin});
      if (kind == Token::Kind::kSymbol) match_brackets(tokens.back());
      if (at_ - start_ > kLongestSource) {
        fail_at(tokens.front().place(), "the expression is too long",
                "the limit is " + count_of(kLongestSource, "byte"));
      }
    }
    if (context_ == Context::kWhole && !open_.empty()) fail_unclosed();
    tokens.push_back({Token::Kind::kEnd, terminator(), at_});
    return tokens;
  }

 private:
  std::string_view rest() const { return source_.substr(at_); }
  char peek(size_t ahead = 0) const {
    return at_ + ahead < source_.size() ? source_[at_ + ahead] : '\0';
  }

  template <typename Predicate>
  void skip_while(Predicate belongs) {
    while (at_ < source_.size() && belongs(source_[at_])) ++at_;
  }

  // What ends the expression here, if anything does.
  std::string_view terminator() const {
    if (!open_.empty()) return {};
    if (context_ == Context::kHole && rest().starts_with("}}")) return rest().substr(0, 2);
    const bool ends_field =
        peek() == '}' || peek() == ':' || ((peek() == '!' || peek() == '=') && peek(1) != '=');
    return context_ == Context::kField && ends_field ? rest().substr(0, 1) : std::string_view();
  }

  void skip_blanks() {
    while (true) {
      if (is_space(peek()) || rest().starts_with("\\\n")) {
        ++at_;
      } else if (peek() == '#' && context_ != Context::kField) {
        skip_while([&](char c) { return c != '\n' && terminator().empty(); });
      } else {
        return;
      }
    }
  }

  Token::Kind scan() {
    const size_t begin = at_;
    if (is_digit(peek()) || (peek() == '.' && is_digit(peek(1)))) return scan_number();
    skip_while(is_word_character);
    const std::string_view word = source_.substr(begin, at_ - begin);
    if (is_quote(peek()) && (word.empty() || is_string_prefix(word))) return scan_string();
    return word.empty() ? scan_symbol() : Token::Kind::kWord;
  }

  // Finds only the extent; the parser reads the digits.
  Token::Kind scan_number() {
    const auto in_decimal = [](char c) { return is_digit(c) || c == '_'; };
    if (peek() == '0' && is_one_of(peek(1), "xXoObB")) {
      skip_while(is_word_character);
      return Token::Kind::kNumber;
    }
    skip_while(in_decimal);
    if (peek() == '.') ++at_;
    skip_while(in_decimal);
    const size_t marker = peek(1) == '+' || peek(1) == '-' ? 2 : 1;
    if ((peek() == 'e' || peek() == 'E') && is_digit(peek(marker))) at_ += marker;
    skip_while(in_decimal);
    return Token::Kind::kNumber;
  }

  Token::Kind scan_string() {
    const std::string_view quotes = opening_quotes(rest());
    const Place opening{at_, quotes.size()};
    at_ += quotes.size();
    while (at_ < source_.size() && (peek() != '\n' || quotes.size() > 1)) {
      if (rest().starts_with(quotes)) {
        at_ += quotes.size();
        return Token::Kind::kString;
      }
      at_ += peek() == '\\' ? 2 : 1;
    }
    fail_at(opening, "this string is never closed", fmt::format("end it with {}", quotes));
  }

  Token::Kind scan_symbol() {
    for (const auto& [symbol, hint] : kForeign) {
      if (rest().starts_with(symbol)) fail_unexpected(symbol, hint);
    }
    if (std::ranges::find(kDoubleSymbols, rest().substr(0, 2)) != kDoubleSymbols.end()) {
      at_ += 2;
    } else if (is_one_of(peek(), kSingleSymbols)) {
      at_ += 1;
    } else {
      std::string_view text = rest();
      fail_unexpected(take_character_bytes(text),
                      peek() == '!' ? "write 'not'" : "text goes between plain quotes: '...'");
    }
    return Token::Kind::kSymbol;
  }

  void match_brackets(const Token& symbol) {
    if (kOpeners.find(symbol.text) != std::string_view::npos) open_.push_back(symbol);
    const size_t closer = kClosers.find(symbol.text);
    if (closer == std::string_view::npos) return;
    if (open_.empty()) {
      fail_at(symbol.place(), fmt::format("this '{}' closes nothing", symbol.text),
              context_ == Context::kHole && symbol.text == "}" ? "a hole ends with '}}'" : "");
    }
    if (open_.back().text[0] != kOpeners[closer]) fail_unclosed();
    open_.pop_back();
  }

  [[noreturn]] void fail_unexpected(std::string_view text, std::string_view hint) const {
    fail_at({at_, text.size()}, fmt::format("unexpected '{}'", printable(text)), std::string(hint));
  }

  [[noreturn]] void fail_unclosed() const {
    const Token& opener = open_.back();
    fail_at(opener.place(), fmt::format("this '{}' is never closed", opener.text),
            fmt::format("add a '{}'", kClosers[kOpeners.find(opener.text)]));
  }

  std::string_view source_;
  size_t start_;
  size_t at_;
  Context context_;
  std::vector<Token> open_;  // The brackets that await their partner.
};

}  // namespace

std::vector<Token> tokenize(std::string_view source, size_t offset, Context context) {
  return Lexer(source, offset, context).run();
}

StringLiteral dissect_string(const Token& token) {
  const std::string prefix = to_lower(token.text.substr(0, token.text.find_first_of("'\"")));
  const size_t quotes = opening_quotes(token.text.substr(prefix.size())).size();
  return {.body = {token.offset + prefix.size() + quotes,
                   token.text.size() - prefix.size() - 2 * quotes},
          .raw = is_one_of('r', prefix),
          .formatted = is_one_of('f', prefix)};
}

size_t decode_escape(std::string_view source, size_t offset, std::string& out) {
  constexpr std::string_view kLetters = "\\'\"abfnrtv";
  constexpr std::string_view kMeanings = "\\'\"\a\b\f\n\r\t\v";
  const char letter = offset + 1 < source.size() ? source[offset + 1] : '\0';
  if (letter == '\n') return offset + 2;
  if (const size_t simple = kLetters.find(letter); simple != std::string_view::npos) {
    out += kMeanings[simple];
    return offset + 2;
  }
  const bool octal = letter >= '0' && letter <= '7';
  const size_t width = octal ? 3 : letter == 'x' ? 2 : letter == 'u' ? 4 : letter == 'U' ? 8 : 0;
  if (width == 0) {  // Not an escape, so that '\d' keeps its backslash.
    out += '\\';
    return offset + 1;
  }
  const size_t begin = offset + (octal ? 1 : 2);
  const std::string_view digits = source.substr(begin, width);
  uint32_t code = 0;
  const auto used = static_cast<size_t>(
      std::from_chars(digits.begin(), digits.end(), code, octal ? 8 : 16).ptr - digits.begin());
  if ((!octal && used < width) || code > 0x10FFFF) {
    fail_at({offset, 2 + used}, "this escape does not name a character",
            fmt::format("'\\{}' takes {} hexadecimal digits; a backslash itself is '\\\\'", letter,
                        width));
  }
  append_utf8(out, code);
  return begin + used;
}

}  // namespace muster::python
