// Puts values into bash scripts so that they stay values.
#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace muster {

struct ShellPiece {
  enum class Kind {
    kCode,   // `text` is shell text.
    kValue,  // `text` must reach the program byte for byte.
    kList,   // Each of `items` must reach the program as one argument.
  };

  Kind kind = Kind::kCode;
  std::string text;
  std::vector<std::string> items;
  size_t offset = 0;  // The place that an error about this piece names.
  size_t length = 0;
};

// Joins the pieces, and quotes each value for where it stands: bare, in quotes, in a command
// substitution, in a here-document. Throws TextError where a value cannot be made safe there, for a
// list that is not a word of its own, and for a NUL byte.
std::string compose_shell(std::span<const ShellPiece> pieces);

// One word that bash reads as `text`. Plain words are left as they are.
std::string shell_quote(std::string_view text);

}  // namespace muster
