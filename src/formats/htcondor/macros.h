// The macros of a submit file. Each keeps all the values that it has had, since every `queue` sees
// those of its own moment.
#pragma once

#include <deque>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/diagnostics.h"
#include "formats/htcondor/classad/value.h"
#include "formats/htcondor/keywords.h"

namespace muster::htcondor {

using Moment = size_t;  // How many definitions have been read.

struct Macro {
  std::string name;  // "+Foo" is called "MY.Foo".
  std::string text;  // Not expanded yet.
  SourceSpan name_span;
  SourceSpan span;
  std::optional<size_t> column;  // Of a queue's items, for one of its variables.
  bool is_withdrawn = false;     // From here on the name has no value.
  bool is_from_command_line = false;

  Moment moment = 0;
  const Keyword* keyword = nullptr;
  std::string_view resource;  // As in resource_in().

  // Whether the macro says something about a job.
  bool is_setting() const {
    return keyword != nullptr || !resource.empty() || !attribute_in(name).empty();
  }
};

class MacroTable {
 public:
  MacroTable() = default;
  MacroTable(const MacroTable&) = delete;
  MacroTable& operator=(const MacroTable&) = delete;

  void define(Macro macro);
  Moment now() const { return definitions_.size(); }

  // Null if the name has no value at that moment.
  const Macro* find(std::string_view name, Moment moment) const;
  // As find(), and notes that a text refers to the macro.
  const Macro* use(std::string_view name, Moment moment) const;
  bool is_used(std::string_view name) const;

  std::vector<const Macro*> settings(Moment moment) const;
  const std::deque<Macro>& definitions() const { return definitions_; }

 private:
  struct History {
    std::vector<const Macro*> values;
    mutable bool is_used = false;

    const Macro* at(Moment moment) const;
  };

  std::deque<Macro> definitions_;
  std::map<std::string, History, classad::NameLess> histories_;
  std::vector<const History*> settings_;
};

// Letters, digits, '_', '.' and '/'.
bool is_macro_name(std::string_view text);

}  // namespace muster::htcondor
