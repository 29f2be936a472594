// From the files of workpackages to the values of an analyser's patterns.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "formats/jube/workpackage.h"

namespace muster::jube {

// Text as Python prints it, and what it is to be taken for.
struct Cell {
  std::string text;
  Type type = Type::kString;
  // How a derived pattern fared. Unless kFound, the text only stands in for a value.
  enum class Outcome : uint8_t { kFound, kFailed, kNeedsProgram } outcome = Outcome::kFound;

  // "1." as a float is "1.0", and "1.5" as an int is "1". Nothing if `text` is not of `type`.
  static std::optional<Cell> of(std::string_view text, Type type);
  // Like of(), but text that is not of `type` is a string.
  static Cell lenient(const std::string& text, Type type) {
    return of(text, type).value_or(Cell{text});
  }
};

using Cells = std::map<std::string, Cell, std::less<>>;

// Workpackages of one step whose files are taken together.
using Pool = std::vector<const Workpackage*>;

struct PoolValues {
  Cells cells;     // The patterns' values and statistics, and the derived patterns.
  Pool unmatched;  // The workpackages whose files were searched, and matched no pattern.
};

// Whether derived patterns may start a shell, Perl or Python.
enum class Programs { kAllowed, kForbidden };

// Reads files on all CPUs. What a pattern cannot do goes to `diagnostics`, as a warning.
std::vector<PoolValues> apply_patterns(const Context& context, const Analyser& analyser,
                                       const Analyser::Target& target,
                                       const std::vector<Pool>& pools, Diagnostics& diagnostics,
                                       Programs programs = Programs::kAllowed);

// A parameter as patterns and tables see it: without the blanks and line ends around it. Escaped.
std::optional<std::string> analysed_value(const Scope& scope, std::string_view name);

// The patterns that `analyser` uses, and those that the target's files use.
std::vector<const Pattern*> patterns_of(const Benchmark& benchmark, const Analyser& analyser,
                                        const Analyser::Target& target);

// The pattern that gives `name`, which may end in a statistic such as "_avg". Null if there is
// none.
const Pattern* pattern_behind(const std::vector<const Pattern*>& patterns, std::string_view name);
std::string unit_of(const Pattern& pattern, std::string_view name);

// Reports patterns that are no regular expressions, and columns that nothing could fill.
void check_analysis(const Benchmark& benchmark, Diagnostics& diagnostics);

}  // namespace muster::jube
