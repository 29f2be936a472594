#include "text/shell.h"

#include <algorithm>

#include <fmt/core.h>

#include "base/errors.h"
#include "base/strings.h"
#include "text/shell_composer.h"

namespace muster::shell {

const ShellPiece& Values::peek() {
  while (rest_.front().kind == ShellPiece::Kind::kCode) rest_ = rest_.subspan(1);
  return rest_.front();
}

const ShellPiece& Values::take() {
  const ShellPiece& piece = peek();
  rest_ = rest_.subspan(1);
  ++taken_;
  last_ = &piece;
  return piece;
}

void refuse(const ShellPiece& piece, const std::string& message, std::string hint) {
  throw TextError(message, std::move(hint), piece.offset, piece.length);
}

std::string Composer::compose_commands() && {
  out_.reserve(script_.size() * 2);
  commands(false);
  return std::move(out_);
}

bool Composer::at_word_end(size_t ahead) const { return is_one_of(peek(ahead), " \t\n;&|()<>"); }

// Bash joins continued lines before it looks at what is in them.
bool Composer::slot_follows(size_t ahead) const {
  while (peek(ahead) == '\\' && peek(ahead + 1) == '\n') ahead += 2;
  return peek(ahead) == kSlot;
}

void Composer::copy(size_t count) {
  const std::string_view text = rest().substr(0, count);
  out_ += text;
  at_ += text.size();
}

const ShellPiece& Composer::take_value() {
  const ShellPiece& piece = values_.take();
  if (piece.kind == ShellPiece::Kind::kList) {
    refuse(piece, "a list can only stand on its own, outside quotes, as several arguments",
           "to make one text of it, use join, as in {{ ','.join(sizes) }}");
  }
  ++at_;
  word_values_.push_back(&piece);
  return piece;
}

// Where a construct is never closed, there is no telling how bash would read the values in it.
void Composer::copy_closer(std::string_view opener, size_t taken_before) {
  if (at_end() && values_.taken() > taken_before) {
    refuse(values_.last(), fmt::format("this value comes after a {} that is never closed", opener),
           "close it, or put a backslash before it");
  }
  copy(1);
}

Composer::Nesting::Nesting(Composer& composer) : depth_(composer.depth_) {
  constexpr size_t kDeepest = 100;
  if (++depth_ > kDeepest) {
    throw TextError("the command is nested too deeply", "move part of it into a script", 0);
  }
}

}  // namespace muster::shell

namespace muster {

std::string compose_shell(std::span<const ShellPiece> pieces) {
  const auto has_nul = [](const std::string& text) { return text.find('\0') != std::string::npos; };
  std::string script;
  for (const ShellPiece& piece : pieces) {
    if (has_nul(piece.text) || std::ranges::any_of(piece.items, has_nul)) {
      shell::refuse(piece, "a command cannot hold a NUL byte", "pass such data in a file");
    }
    if (piece.kind == ShellPiece::Kind::kCode) {
      script += piece.text;
    } else {
      script += shell::kSlot;
    }
  }
  if (!has_nul(script)) return script;
  shell::Values values(pieces);
  return shell::Composer(script, values).compose_commands();
}

}  // namespace muster
