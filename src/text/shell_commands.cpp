// Commands and their words: the places where a value stands bare.
#include <algorithm>

#include "base/strings.h"
#include "text/shell.h"
#include "text/shell_composer.h"
#include "text/shell_quoting.h"

namespace muster::shell {
namespace {

bool is_among(std::string_view word, std::initializer_list<std::string_view> words) {
  return std::ranges::find(words, word) != words.end();
}

bool leads_to_command(std::string_view word) {
  return is_among(word, {"if", "then", "elif", "else", "while", "until", "do", "time", "!"});
}

bool compares_numbers(std::string_view word) {
  return is_among(word, {"-eq", "-ne", "-lt", "-le", "-gt", "-ge"});
}

// For places where bash evaluates a word a second time, so that quotes do not protect it.
void require(const std::vector<const ShellPiece*>& values, bool (*is_safe)(std::string_view),
             const char* message, const char* hint) {
  for (const ShellPiece* value : values) {
    if (!is_safe(value->text)) refuse(*value, message, hint);
  }
}

void require_integers(const std::vector<const ShellPiece*>& values) {
  require(values, is_integer, "in [[ ]], only a whole number can be compared as a number",
          "compare text with == or !=, and fractions inside {{ }}");
}

}  // namespace

// What is known about the commands so far, at the top or inside one $( ).
struct Composer::CommandList {
  enum class Opener { kParenthesis, kCase };
  enum class Target { kNone, kFile, kDescriptor };  // What the next word is redirected to.

  std::vector<Opener> open;             // Tells a pattern's ')' from the one that ends the list.
  std::vector<HereDocument> documents;  // Their bodies start on the next line.
  bool at_command = true;
  bool in_condition = false;  // [[ ]]
  Target target = Target::kNone;
  int words_since_case = -1;
  std::string_view previous_word;
  std::vector<const ShellPiece*> previous_values;  // Kept only in a condition.

  bool is_in(Opener opener) const { return !open.empty() && open.back() == opener; }

  void advance(std::string_view word) {
    if (words_since_case >= 0 && ++words_since_case == 2) {
      if (word == "in") open.push_back(Opener::kCase);
      words_since_case = -1;
    } else if (at_command && word == "case" && words_since_case < 0) {
      words_since_case = 0;
    } else if (word == "esac" && is_in(Opener::kCase) && (at_command || previous_word == "in")) {
      open.pop_back();
    }
    if (word == "[[" || word == "]]") in_condition = word == "[[";
    at_command = word == "{" || (at_command && leads_to_command(word));
    target = Target::kNone;
    previous_word = word;
  }
};

void Composer::commands(bool in_substitution) {
  using Opener = CommandList::Opener;
  const Nesting nesting(*this);
  CommandList list;
  while (!at_end()) {
    const char c = peek();
    if (c == ' ' || c == '\t') {
      copy(1);
    } else if (rest().starts_with("\\\n")) {
      copy(2);
    } else if (c == '#') {
      comment();
    } else if ((c == '<' || c == '>') && peek(1) != '(') {
      redirection(list);
    } else if (!at_word_end() || c == '<' || c == '>') {
      command_word(list);
    } else if (rest().starts_with("((") && !list.in_condition) {
      arithmetic('(', ')');
    } else {
      if (c == ')' && list.open.empty() && in_substitution) break;
      if (c == ')' && list.is_in(Opener::kParenthesis)) list.open.pop_back();
      if (c == '(') list.open.push_back(Opener::kParenthesis);
      copy(1);
      if (c == '\n') here_document_bodies(list.documents);
      list.at_command = true;
    }
  }
  // Versions of bash differ in where they look for the body of such a here-document.
  if (!list.documents.empty() && rest().find(kSlot) != std::string_view::npos) {
    refuse(values_.peek(), "this value follows a here-document that is not inside its $( )",
           "put the ')' on a line of its own, after the here-document's delimiter");
  }
}

void Composer::command_word(CommandList& list) {
  const size_t start = at_;
  word_values_.clear();
  if (peek() == kSlot && values_.peek().kind == ShellPiece::Kind::kList && at_word_end(1) &&
      list.target == CommandList::Target::kNone && !list.in_condition) {
    bare_list();
  } else {
    word(list.in_condition);
  }
  const std::string_view text = script_.substr(start, at_ - start);

  if (list.target == CommandList::Target::kDescriptor) {
    require(word_values_, is_plain, "after >&, bash would expand this value again",
            "to send both streams to a file, write &> instead");
  }
  if (list.in_condition) {
    if (compares_numbers(text)) require_integers(list.previous_values);
    if (compares_numbers(list.previous_word)) require_integers(word_values_);
    if (list.previous_word == "-v") {
      require(word_values_, is_plain, "after -v, bash would expand this value again",
              "give the name of a variable");
    }
    list.previous_values = word_values_;
  }
  list.advance(text);
}

void Composer::redirection(CommandList& list) {
  if (rest().starts_with("<<") && peek(2) != '<') {
    list.documents.push_back(here_document_operator());
    return;
  }
  const bool duplicates = peek(1) == '&';
  copy(rest().starts_with("<<<") ? 3 : duplicates || peek(1) == '|' ? 2 : 1);
  list.target = duplicates ? CommandList::Target::kDescriptor : CommandList::Target::kFile;
}

void Composer::comment() {
  while (peek() != '\n') {
    if (peek() != kSlot) {
      copy(1);
      continue;
    }
    const ShellPiece& piece = values_.take();
    ++at_;
    out_ +=
        shell_quote(piece.kind == ShellPiece::Kind::kList ? join(piece.items, " ") : piece.text);
  }
}

void Composer::word(bool quote_all) {
  const size_t start = out_.size();
  const auto so_far = [&] { return std::string_view(out_).substr(start); };
  const auto at_process = [&] { return (peek() == '<' || peek() == '>') && peek(1) == '('; };
  while (!at_word_end() || at_process()) {
    switch (peek()) {
      case '\'': single_quotes(); break;
      case '"': double_quotes(); break;
      case '`': backticks(false); break;
      case '<':
      case '>': substitution(); break;
      case '$': peek(1) == '\'' ? dollar_quotes() : dollar(); break;
      case '[':
        if (!(so_far().empty() || is_identifier(so_far())) || !subscript()) copy(1);
        break;
      case '\\':
        // A backslash before a value is dropped, since the value gets the quoting that it needs.
        peek(1) == kSlot ? static_cast<void>(++at_) : copy(2);
        break;
      case kSlot: {
        const std::string& value = take_value().text;
        if (quote_all || needs_quotes(so_far(), value, peek())) {
          append_quoted(out_, value);
        } else {
          out_ += value;
        }
        break;
      }
      default: copy(1);
    }
  }
  if (!word_values_.empty()) quote_if_syntax(start);
}

void Composer::bare_list() {
  const std::vector<std::string>& items = values_.take().items;
  ++at_;
  // Keeps the operators on both sides of an empty list apart.
  if (items.empty() && !out_.empty() && !is_space(out_.back())) out_ += ' ';
  for (const std::string& item : items) {
    if (&item != items.data()) out_ += ' ';
    const size_t start = out_.size();
    out_ += shell_quote(item);
    if (&item == &items.back()) quote_if_syntax(start);
  }
}

// Quotes the word that was just written if, harmless as its parts are, it would be syntax: a
// reserved word, or the number of the descriptor to redirect.
void Composer::quote_if_syntax(size_t start) {
  const std::string_view text = std::string_view(out_).substr(start);
  if (is_reserved_word(text) || ((peek() == '<' || peek() == '>') && is_unsigned(text))) {
    out_.insert(start, 1, '\'') += '\'';
  }
}

}  // namespace muster::shell
