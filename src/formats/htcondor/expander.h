// Replaces $(macros) and $FUNCTIONS() in a text. $$(Attributes) are left for when a job starts.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "formats/htcondor/macros.h"
#include "formats/htcondor/submission.h"

namespace muster::htcondor {

// Which job a text is expanded for. The default serves while the file is being read.
struct Position {
  int64_t cluster = 0;  // Counted from the submission's first.
  int64_t process = 0;
  int64_t item = 0;
  int64_t step = 0;
  std::vector<std::string_view> columns;
  uint64_t identity = 0;  // Decides the job's random numbers.
};

// Everything here throws Mistake. The arguments of the constructor must outlive the expander.
class Expander {
 public:
  // Only warnings go to `diagnostics`.
  Expander(const MacroTable& macros, Moment moment, const Submission& submission,
           const Position& position, Diagnostics& diagnostics)
      : macros_(macros),
        moment_(moment),
        submission_(submission),
        position_(position),
        diagnostics_(diagnostics) {}

  std::string expand(std::string_view text, const SourceSpan& span);
  std::string expand(const Macro& macro);

  // For `x = $(x) more`: the text of a new definition, with only its own name replaced.
  std::string with_earlier_value(const Macro& macro);

  // Whether the macro has a value that is not empty.
  bool is_defined(std::string_view name) const;

  // For the functions in macro_functions.h.
  std::optional<std::string> value_of(std::string_view name);
  uint64_t draw_below(uint64_t limit);
  const Submission& submission() const { return submission_; }

 private:
  struct Reference;

  std::optional<Reference> reference_at(std::string_view text);
  void begin(std::string_view stream);
  void append(std::string& out, std::string_view text, const SourceSpan& span);
  void append_value(std::string& out, const Macro& macro);
  bool append_macro(std::string& out, const Reference& reference, const SourceSpan& span);
  bool append_call(std::string& out, const Reference& reference, const SourceSpan& span);
  bool append_named(std::string& out, std::string_view name);
  std::string_view text_of(const Macro& macro) const;
  std::optional<std::string> built_in(std::string_view name) const;

  const MacroTable& macros_;
  Moment moment_;
  const Submission& submission_;
  const Position& position_;
  Diagnostics& diagnostics_;

  std::string_view only_;  // If not empty, no other name is replaced.
  std::vector<const Macro*> open_;
  int depth_ = 0;
  int64_t work_ = 0;
  std::string_view stream_;
  uint64_t draws_ = 0;
};

}  // namespace muster::htcondor
