#include "formats/htcondor/passing_on.h"

#include <algorithm>
#include <map>
#include <set>

#include "base/strings.h"

namespace muster::htcondor {
namespace {

using classad::Ad;
using Features = std::set<std::string>;

// Without this, `Machine =!= "slow"` would hold on a node of which nothing is known.
bool can_judge(const Slot& slot, const Clause& clause) {
  return std::ranges::all_of(clause.asks, [&](const std::string& name) {
    return slot.ad.find(name) || (clause.origin == Clause::Origin::kGpus && slot.gpu.find(name));
  });
}

// The cluster's nodes run this very program, so they are of this platform.
Slot node_with(const Site& site, const Ad& own) {
  Ad attributes = own;
  attributes.update(site.given);
  Slot slot{.gpu = slot_of({}, attributes, {}, nullptr).gpu};
  for (const char* name : {"Arch", "OpSys"}) slot.ad.set(name, platform_ad().find(name));
  slot.ad.update(attributes);
  publish(slot.gpu, slot.ad);
  return slot;
}

// Clauses that are judged by the same features, such as a site's types of GPU, must agree on one.
class Constraint {
 public:
  Constraint(const Ad& job, const Site& site) : job_(job), site_(site) {}

  // Gives why the clause cannot be translated, or nothing.
  std::optional<std::string> add(const Clause& clause) {
    if (const Slot any = node_with(site_, {}); can_judge(any, clause)) {
      return clause.holds(job_, any) ? std::nullopt
                                     : std::optional("it is not true of the cluster");
    }
    Features judges;
    Features fitting;
    for (const SlurmFeature& feature : site_.features) {
      const Slot node = node_with(site_, feature.attributes);
      if (!can_judge(node, clause)) continue;
      judges.insert(feature.name);
      if (clause.holds(job_, node)) fitting.insert(feature.name);
    }
    if (judges.empty())
      return fmt::format("no feature in your config tells of {}", join(clause.asks, " and "));
    if (fitting.empty()) return "it is true of no feature in your config";
    Features& choices = choices_.emplace(judges, fitting).first->second;
    if (std::ranges::find_first_of(choices, fitting) == choices.end()) {
      return "no feature in your config meets both it and the clauses before it";
    }
    std::erase_if(choices, [&](const std::string& name) { return !fitting.contains(name); });
    return std::nullopt;
  }

  std::string text() const {
    Features terms;
    for (const auto& [judges, choices] : choices_) {
      const std::string either = join({choices.begin(), choices.end()}, "|");
      terms.insert(choices.size() > 1 && choices_.size() > 1 ? fmt::format("({})", either)
                                                             : either);
    }
    return join({terms.begin(), terms.end()}, "&");
  }

 private:
  const Ad& job_;
  const Site& site_;
  std::map<Features, Features> choices_;
};

// The clauses that are left of `requirements`, or of `require_gpus` and its limits.
std::string remaining(const std::vector<Clause>& clauses, Clause::Origin origin) {
  std::vector<std::string> texts;
  for (const Clause& clause : clauses) {
    if (clause.origin == origin) texts.push_back(fmt::format("({})", clause.expression->text()));
  }
  return join(texts, " && ");
}

// A request that is a calculation may give more after a hold, which only HTCondor can know.
bool is_for_htcondor(const Setting& setting, const Ad& ad) {
  const Keyword* keyword = setting.macro->keyword;
  if (keyword == nullptr) return true;
  if (keyword->name.starts_with("request_") &&
      !classad::references_in(ad.find(keyword->alias)).empty())
    return true;
  return keyword->reach == Keyword::Reach::kBoth || keyword->reach == Keyword::Reach::kHtcondor;
}

std::string key_of(const Macro& macro) {
  if (macro.keyword != nullptr) return std::string(macro.keyword->name);
  return macro.resource.empty() ? fmt::format("+{}", attribute_in(macro.name)) : macro.name;
}

// On one line, and so that condor_submit expands nothing but $$() again.
std::string as_written(std::string_view text) {
  std::string written;
  for (size_t at = 0; at < text.size(); ++at) {
    if (text.substr(at).starts_with("$$")) {
      written += text.substr(at++, 2);
    } else {
      written += text[at] == '$' ? "$(DOLLAR)" : text[at] == '\n' ? " " : text.substr(at, 1);
    }
  }
  return written;
}

}  // namespace

Variables slurm_options(const Ad& job, const std::vector<Clause>& clauses, const Site& site,
                        const Lacks& lacks) {
  Constraint constraint(job, site);
  std::set<size_t> taken;  // Of two messages at one place, only the first would be shown.
  for (const Clause& clause : clauses) {
    if (clause.origin == Clause::Origin::kRequest && clause.asks.front() == "Disk") continue;
    const auto obstacle = constraint.add(clause);
    if (!obstacle) continue;
    lacks
        .add(taken.insert(clause.span.offset).second ? clause.span : SourceSpan(),
             fmt::format("{} cannot be translated for Slurm: {}", clause.expression->text(),
                         *obstacle))
        .hint(fmt::format(
            "pass {} to run without it, or describe the nodes under 'slurm_features' in the config",
            clause.waiver()));
  }
  Variables options;
  if (std::string text = constraint.text(); !text.empty())
    options.emplace_back("constraint", std::move(text));
  for (const auto& [name, meaning] : site.meanings) {
    const classad::Value value = classad::evaluate_attribute(name, {&job});
    if (meaning.of == Meaning::Of::kSlurmOption && !value.is_undefined())
      options.emplace_back(meaning.option, value.text());
  }
  return options;
}

Variables htcondor_commands(const Job& job, const Ad& ad, const std::vector<std::string>& waived) {
  Variables commands;
  for (const Setting& setting : job.settings) {
    if (is_for_htcondor(setting, ad))
      commands.emplace_back(key_of(*setting.macro), as_written(setting.text));
  }
  std::vector<Clause> clauses = waived.empty() ? std::vector<Clause>() : clauses_of(job, ad, true);
  if (std::erase_if(clauses, [&](const Clause& clause) { return clause.is_waived(waived); }) == 0)
    return commands;

  std::erase_if(commands, [](const auto& command) {
    const std::string& key = command.first;
    return key == "requirements" || key == "require_gpus" || key.starts_with("gpus_");
  });
  for (const auto& [name, expression] : ad.attributes()) {
    if (name.starts_with("GPUsM")) commands.emplace_back("+" + name, expression->text());
  }
  for (const auto& [key, origin] : {std::pair("requirements", Clause::Origin::kRequirements),
                                    {"require_gpus", Clause::Origin::kGpus}}) {
    if (const std::string text = remaining(clauses, origin); !text.empty())
      commands.emplace_back(key, as_written(text));
  }
  return commands;
}

}  // namespace muster::htcondor
