#include "formats/htcondor/macros.h"

#include <algorithm>

#include "base/strings.h"

namespace muster::htcondor {

const Macro* MacroTable::History::at(Moment moment) const {
  const auto later = std::ranges::lower_bound(values, moment, {}, &Macro::moment);
  if (later == values.begin()) return nullptr;
  const Macro* macro = *std::prev(later);
  return macro->is_withdrawn ? nullptr : macro;
}

void MacroTable::define(Macro macro) {
  macro.moment = now();
  Macro& stored = definitions_.emplace_back(std::move(macro));
  stored.keyword = find_keyword(stored.name);
  stored.resource = resource_in(stored.name);

  History& history = histories_[stored.name];
  if (stored.is_setting() && history.values.empty()) settings_.push_back(&history);
  history.values.push_back(&stored);
}

const Macro* MacroTable::find(std::string_view name, Moment moment) const {
  const auto found = histories_.find(name);
  return found != histories_.end() ? found->second.at(moment) : nullptr;
}

const Macro* MacroTable::use(std::string_view name, Moment moment) const {
  const auto found = histories_.find(name);
  if (found == histories_.end()) return nullptr;
  found->second.is_used = true;
  return found->second.at(moment);
}

bool MacroTable::is_used(std::string_view name) const {
  const auto found = histories_.find(name);
  return found != histories_.end() && found->second.is_used;
}

std::vector<const Macro*> MacroTable::settings(Moment moment) const {
  std::vector<const Macro*> macros;
  macros.reserve(settings_.size());
  for (const History* history : settings_) {
    if (const Macro* macro = history->at(moment)) macros.push_back(macro);
  }
  return macros;
}

bool is_macro_name(std::string_view text) {
  return !text.empty() && std::ranges::all_of(text, [](char c) {
    return is_word_character(c) || c == '.' || c == '/';
  });
}

}  // namespace muster::htcondor
