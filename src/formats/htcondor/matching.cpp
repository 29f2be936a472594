#include "formats/htcondor/matching.h"

#include <algorithm>
#include <cmath>
#include <set>

#include "base/strings.h"

namespace muster::htcondor {
namespace {

using classad::Ad;
using classad::Value;

Value value_in(const Slot& slot, const Clause& clause, const std::string& name) {
  return classad::evaluate_attribute(
      name,
      {.my = &slot.ad, .inner = clause.origin == Clause::Origin::kGpus ? &slot.gpu : nullptr});
}

// A bare value if the clause asks for only one.
std::string values_in(const Slot& slot, const Clause& clause) {
  std::vector<std::string> parts;
  for (const std::string& name : clause.asks) {
    const Value value = value_in(slot, clause, name);
    if (!value.is_undefined())
      parts.push_back((clause.asks.size() == 1 ? "" : name + " = ") + value.literal());
  }
  return join(parts, " and ");
}

std::string why_undefined(const std::string& name, const Clause& clause, bool has_gpus) {
  const std::string_view property = gpu_property(name);
  if (!property.empty() && !has_gpus)
    return fmt::format("{} is not defined here: there is no GPU", name);
  if (property.size() == name.size() && clause.origin != Clause::Origin::kGpus) {
    return fmt::format(
        "{0} is not defined here: write GPUs_{0}, or move the clause to require_gpus", name);
  }
  return fmt::format("{0} is not defined here: pass --attr {0}={1}", name,
                     clause.expression->kind == classad::Node::Kind::kAttribute ? "true" : "VALUE");
}

}  // namespace

Matcher::Matcher(const Ad& machine, const Ad& site, std::vector<Gpu> gpus)
    : gpus_(std::move(gpus)) {
  for (const Gpu& gpu : gpus_) slots_.push_back(slot_of(machine, site, gpus_, &gpu));
  if (gpus_.empty()) slots_.push_back(slot_of(machine, site, {}, nullptr));
}

std::vector<std::string> Matcher::match(const Ad& job, const std::vector<Clause>& clauses,
                                        int count, const Lacks& lacks) const {
  std::vector<std::pair<double, size_t>> ranked;  // The best first.
  for (size_t place = 0; place < slots_.size(); ++place) {
    const Slot& slot = slots_[place];
    if (!std::ranges::all_of(clauses,
                             [&](const Clause& clause) { return clause.holds(job, slot); }))
      continue;
    const double rank =
        classad::evaluate(job.find("Rank"), {&job, &slot.ad, &slot.gpu}).number().value_or(0);
    ranked.emplace_back(std::isnan(rank) ? 0 : -rank, place);
  }
  // That the machine has too few cards of any sort is for the engine to say.
  if (ranked.size() < std::min<size_t>(std::max(count, 1), slots_.size())) {
    explain(job, clauses, count, ranked.size(), lacks);
    return {};
  }
  std::ranges::sort(ranked);
  const bool are_all_alike =
      ranked.size() == slots_.size() && ranked.front().first == ranked.back().first;
  if (count == 0 || are_all_alike) return {};
  std::vector<std::string> cards;
  cards.reserve(ranked.size());
  for (const auto& [rank, place] : ranked) cards.push_back(gpus_[place].id);
  return cards;
}

void Matcher::explain(const Ad& job, const std::vector<Clause>& clauses, int count, size_t matches,
                      const Lacks& lacks) const {
  std::vector<std::string> met;
  std::vector<const Clause*> unmet;
  for (const Clause& clause : clauses) {
    if (!std::ranges::all_of(slots_, [&](const Slot& slot) { return clause.holds(job, slot); })) {
      unmet.push_back(&clause);
    } else if (!clause.asks.empty()) {
      met.push_back(values_seen(job, clause, true));
    }
  }
  const std::string heading =
      matches > 0 ? fmt::format("a job asks for {} GPUs, and only {} here meets its requirements",
                                count, matches)
                  : "nothing on this machine meets a job's requirements";
  lacks.add({}, heading).hint(met.empty() ? "" : "these hold: " + join(met, "; "));

  std::set<size_t> taken;  // Of two messages at one place, only the first would be shown.
  for (const Clause* clause : unmet) {
    lacks
        .add(taken.insert(clause->span.offset).second ? clause->span : SourceSpan(),
             values_seen(job, *clause, false))
        .hint(fmt::format("{} runs the job in spite of this", clause->waiver()));
  }
}

std::string Matcher::values_seen(const Ad& job, const Clause& clause, bool is_true) const {
  std::vector<std::string> parts;
  const bool is_about_gpus = std::ranges::any_of(
      clause.asks, [](const auto& name) { return !gpu_property(name).empty(); });
  for (size_t place = 0; place < (is_about_gpus ? slots_.size() : 1); ++place) {
    const std::string values = values_in(slots_[place], clause);
    if (values.empty()) continue;
    parts.push_back(fmt::format(
        "{} has {}", is_about_gpus && !gpus_.empty() ? "GPU " + gpus_[place].label : "this machine",
        values));
  }
  for (const std::string& name : clause.knows) {
    parts.push_back(fmt::format(
        "{} is {}", name, classad::evaluate_attribute(name, {&job, &slots_.front().ad}).literal()));
  }
  for (const std::string& name : clause.asks) {
    if (!std::ranges::all_of(
            slots_, [&](const Slot& slot) { return value_in(slot, clause, name).is_undefined(); }))
      continue;
    parts.push_back(is_true ? name + " is not defined"
                            : why_undefined(name, clause, !gpus_.empty()));
    if (clause.expression->kind == classad::Node::Kind::kAttribute) return parts.back();
  }
  if (classad::evaluate(clause.expression, clause.context(job, slots_.front())).is_error()) {
    parts.emplace_back(
        "it gives an error, as from text compared with a number or an unknown function");
  }
  return fmt::format("{}: {}", clause.expression->text(),
                     parts.empty() ? "it is never true" : join(parts, ", "));
}

}  // namespace muster::htcondor
