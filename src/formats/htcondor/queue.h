// The `queue` statement, in all of its forms.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "formats/htcondor/lines.h"
#include "formats/htcondor/submission.h"

namespace muster::htcondor {

struct Queue {
  struct Item {
    int64_t index = 0;  // Before any slice was taken.
    std::string text;
  };

  int64_t count = 1;  // Of jobs for each item.
  std::vector<std::string> variables;
  std::vector<Item> items;  // A bare `queue` has one, which is empty.
  bool is_table = false;    // Only commas separate its columns.

  // One for each variable. The last takes the rest of the item.
  std::vector<std::string_view> columns_of(const Item& item) const;
};

// `text` is what follows the word `queue`, with its macros expanded. A list in parentheses may go
// on in `lines`. Throws Mistake, UsageError or InputError; only warnings go to `diagnostics`.
Queue read_queue(std::string_view text, const SourceSpan& span, Lines& lines,
                 const Submission& submission, Diagnostics& diagnostics);

}  // namespace muster::htcondor
