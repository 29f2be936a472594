// `if`, `elif`, `else` and `endif`.
#pragma once

#include <vector>

#include "formats/htcondor/expander.h"
#include "formats/htcondor/lines.h"

namespace muster::htcondor {

// The conditions of one file. The functions throw Mistake.
class Conditions {
 public:
  // Gives false for a line that is no `if`, `elif`, `else` or `endif`.
  bool take(const Line& line, Expander& expander);
  void end_of_file() const;

  // Whether the present line counts.
  bool hold() const { return open_.empty() || open_.back().holds; }

 private:
  struct Branch {
    SourceSpan span;
    bool holds = false;
    bool is_settled = false;  // No later branch can hold.
    bool is_else = false;
  };

  std::vector<Branch> open_;
};

}  // namespace muster::htcondor
