#include "formats/htcondor/remarks.h"

#include "base/strings.h"

namespace muster::htcondor {
namespace {

using classad::NameSet;

constexpr size_t kMostRemarks = 20;

bool has_effect(const Keyword& keyword, Destination place) {
  if (place == Destination::kPool) return keyword.reach != Keyword::Reach::kNobody;
  if (keyword.reach != Keyword::Reach::kBoth) return keyword.reach == Keyword::Reach::kMuster;
  return place == Destination::kHere || (keyword.name != "rank" && keyword.name != "request_disk");
}

bool has_effect(std::string_view attribute, Destination place, const Site& site,
                const NameSet& consulted) {
  if (place == Destination::kPool) return true;
  if (const auto meaning = site.meanings.find(attribute); meaning != site.meanings.end()) {
    return meaning->second.of != Meaning::Of::kSlurmOption || place == Destination::kSlurm;
  }
  const Keyword* keyword = find_keyword(attribute);
  const bool stands_for_command = keyword != nullptr && keyword->form != Keyword::Form::kApart &&
                                  keyword->form != Keyword::Form::kText &&
                                  classad::is_same_name(keyword->alias, attribute);
  return consulted.contains(attribute) || classad::is_same_name(attribute, "JobPrio") ||
         (stands_for_command && has_effect(*keyword, place));
}

}  // namespace

void remark_on_unused_macros(const SubmitFile& file, Diagnostics& diagnostics) {
  if (file.batches.empty()) return;
  NameSet seen;
  for (const Macro& macro : file.macros.definitions()) {
    if (macro.is_setting() || macro.is_withdrawn || macro.column || file.macros.is_used(macro.name))
      continue;
    if (seen.size() == kMostRemarks) return;
    if (!seen.insert(macro.name).second) continue;
    std::string hint = hint_for_keyword(macro.name);
    if (hint.empty() && diagnostics.has_errors()) continue;  // Its use may lie after the error.
    diagnostics
        .warning(macro.name_span, "'{}' is not a command, and nothing uses it as a macro",
                 macro.name)
        .hint(std::move(hint));
  }
}

void remark_on_idle_settings(const SubmitFile& file, Destination place, const Site& site,
                             const NameSet& consulted, Diagnostics& diagnostics) {
  if (file.batches.empty()) return;
  NameSet seen;
  std::vector<std::string> idle;

  bool has_attribute = false;
  for (const Macro& macro : file.macros.definitions()) {
    const std::string_view attribute = attribute_in(macro.name);
    if (macro.text.empty() || (macro.keyword == nullptr && attribute.empty())) continue;
    if (macro.moment >= file.batches.back().moment) {
      diagnostics
          .warning(macro.name_span, "'{}' comes after the last job is queued, and has no effect",
                   macro.name)
          .hint("move it above 'queue'");
      continue;
    }
    const bool works = macro.keyword != nullptr ? has_effect(*macro.keyword, place)
                                                : has_effect(attribute, place, site, consulted);
    if (works || file.macros.is_used(macro.name) || !seen.insert(macro.name).second) continue;
    idle.push_back(attribute.empty() ? macro.name : fmt::format("+{}", attribute));
    has_attribute |= !attribute.empty();
  }
  if (idle.empty()) return;
  diagnostics
      .warning({}, "{} no effect on {}: {}", idle.size() == 1 ? "this has" : "these have",
               title_of(place), join(idle, ", "))
      .hint(has_attribute ? "'job_attributes' in the config gives a site's attributes a meaning"
                          : "");
}

}  // namespace muster::htcondor
