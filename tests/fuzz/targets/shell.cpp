// Scripts with values put in. The first line is the value. In the rest, % stands for it, and @ for
// a list that has it.
#include "text/shell.h"

#include <algorithm>

#include "fuzz/harness.h"

namespace muster::fuzz {

void try_input(std::string_view input) {
  using Kind = ShellPiece::Kind;
  std::string value(take_until(input, '\n'));
  std::ranges::replace(value, '\r', '\n');

  std::vector<ShellPiece> pieces(1);
  for (const char c : input) {
    if (c == '%') {
      pieces.push_back({.kind = Kind::kValue, .text = value});
    } else if (c == '@') {
      pieces.push_back({.kind = Kind::kList, .items = {value, ""}});
    } else if (pieces.back().kind == Kind::kCode) {
      pieces.back().text += c;
    } else {
      pieces.push_back({.text = {c}});
    }
  }
  const std::string script = compose_shell(pieces);
  require(script.find('\0') == std::string::npos, "a script has no NUL");
  require(pieces.size() > 1 || script == input, "a script without values stays as it is");
}

}  // namespace muster::fuzz
