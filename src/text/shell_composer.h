// Follows bash's grammar far enough to know how each value must be written. Private to this module.
//
// The script is read with a NUL byte, a slot, in the place of each value. It is copied as it
// stands, except where a '$', a backslash or a here-document's delimiter would act on a value.
#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "text/shell.h"

namespace muster::shell {

constexpr char kSlot = '\0';

// Hands out the values in the order of their slots.
class Values {
 public:
  explicit Values(std::span<const ShellPiece> pieces) : rest_(pieces) {}

  const ShellPiece& peek();
  const ShellPiece& take();
  size_t taken() const { return taken_; }
  const ShellPiece& last() const { return *last_; }  // Requires taken() > 0.

 private:
  std::span<const ShellPiece> rest_;
  size_t taken_ = 0;
  const ShellPiece* last_ = nullptr;
};

[[noreturn]] void refuse(const ShellPiece& piece, const std::string& message, std::string hint);

class Composer {
 public:
  Composer(std::string_view script, Values& values, size_t depth = 0)
      : script_(script), values_(values), depth_(depth) {}

  std::string compose_commands() &&;
  std::string compose_document(bool expands) &&;  // The body of a here-document.

 private:
  struct HereDocument {
    std::string delimiter;
    bool expands = true;       // The delimiter has no quotes.
    bool strips_tabs = false;  // <<-
    size_t begin = 0;          // Of the operator and the delimiter, in out_.
    size_t end = 0;
  };
  struct CommandList;

  // Counts one level of nesting while it lives, and throws before the stack could run out.
  class Nesting {
   public:
    explicit Nesting(Composer& composer);
    ~Nesting() { --depth_; }

   private:
    size_t& depth_;
  };

  // The functions below copy the construct that starts at the current place.

  // shell_commands.cpp
  void commands(bool in_substitution);
  void command_word(CommandList& list);
  void redirection(CommandList& list);
  void comment();
  void word(bool quote_all);
  void bare_list();
  void quote_if_syntax(size_t start);

  // shell_expansions.cpp
  void single_quotes();
  void dollar_quotes();
  void double_quotes();
  void expanding_text(bool in_double_quotes);
  void dollar();
  void substitution();
  void backticks(bool in_double_quotes);
  void parameter();
  void arithmetic(char open, char close);
  bool subscript();
  template <typename WriteValue>
  void restricted(char open, char close, WriteValue write_value);

  // shell_documents.cpp
  HereDocument here_document_operator();
  void here_document_bodies(std::vector<HereDocument>& documents);
  std::optional<std::string> take_body(const HereDocument& document);

  bool at_end() const { return at_ >= script_.size(); }
  std::string_view rest() const { return script_.substr(at_); }
  char peek(size_t ahead = 0) const {
    return at_ + ahead < script_.size() ? script_[at_ + ahead] : '\n';
  }
  bool at_word_end(size_t ahead = 0) const;
  bool slot_follows(size_t ahead) const;
  void copy(size_t count);
  const ShellPiece& take_value();
  void copy_closer(std::string_view opener, size_t taken_before);

  std::string_view script_;
  Values& values_;
  size_t depth_;
  size_t at_ = 0;
  std::string out_;
  std::vector<const ShellPiece*> word_values_;  // In the current word, outside any command in it.
};

}  // namespace muster::shell
