#include "formats/htcondor/clauses.h"

#include <algorithm>
#include <ctime>

#include "formats/htcondor/job_ad.h"

namespace muster::htcondor {
namespace {

using classad::Ad;
using classad::Expression;
using classad::is_same_name;
using Scope = classad::Node::Scope;

// Gives whether the name is new.
bool add_name(std::vector<std::string>& names, const std::string& name) {
  if (classad::has_name(names, name)) return false;
  names.push_back(name);
  return true;
}

// A job's attribute may itself ask about the machine.
void sort_names(const Ad& job, Clause& clause) {
  std::vector<Expression> references = classad::references_in(clause.expression);
  for (size_t i = 0; i < references.size(); ++i) {  // NOLINT(modernize-loop-convert): it grows.
    const Expression reference = references[i];
    const Expression own = reference->scope != Scope::kTarget ? job.find(reference->name) : nullptr;
    if (!own && reference->scope != Scope::kMy) {
      if (!is_same_name(reference->name, "CurrentTime")) add_name(clause.asks, reference->name);
    } else if (add_name(clause.knows, reference->name)) {
      std::ranges::move(classad::references_in(own), std::back_inserter(references));
    }
  }
}

}  // namespace

classad::Context Clause::context(const Ad& job, const Slot& slot) const {
  return {&job, &slot.ad, origin == Origin::kGpus ? &slot.gpu : nullptr, std::time(nullptr)};
}

bool Clause::holds(const Ad& job, const Slot& slot) const {
  return classad::evaluate(expression, context(job, slot)).is_true();
}

bool Clause::is_waived(const std::vector<std::string>& waived) const {
  return std::ranges::any_of(waived, [&](const std::string& name) {
    return name == "all" || classad::has_name(asks, name);
  });
}

std::string Clause::waiver() const { return "--waive " + (asks.empty() ? "all" : asks.front()); }

std::vector<Clause> clauses_of(const Job& job, const Ad& ad, bool wants_gpus) {
  std::vector<Clause> clauses;
  const auto add = [&](const Expression& whole, Clause::Origin origin, const SourceSpan& span) {
    for (const Expression& part : classad::clauses_of(whole)) {
      Clause& clause = clauses.emplace_back(
          Clause{part, origin, span.narrowed(whole->text(), part->offset, part->length)});
      sort_names(ad, clause);
      const bool is_limit = clause.knows.size() == 1 && clause.knows.front().starts_with("GPUsM");
      if (is_limit) clause.span = span_of_attribute(job, clause.knows.front());
    }
  };
  const auto add_request = [&](std::string_view resource, const SourceSpan& span) {
    add(classad::parse(fmt::format("TARGET.{0} >= Request{0}", resource)), Clause::Origin::kRequest,
        span);
  };

  add(ad.find("Requirements"), Clause::Origin::kRequirements,
      span_of_attribute(job, "Requirements"));
  if (wants_gpus)
    add(ad.find("RequireGPUs"), Clause::Origin::kGpus, span_of_attribute(job, "RequireGPUs"));
  const auto asks_for = [&](std::string_view resource) {
    return classad::evaluate_attribute(fmt::format("Request{}", resource), {&ad}).number() > 0;
  };
  if (asks_for("Disk")) add_request("Disk", span_of_attribute(job, "RequestDisk"));
  for (const Setting& setting : job.settings) {
    const std::string_view resource = setting.macro->resource;
    if (!resource.empty() && asks_for(resource)) add_request(resource, setting.span());
  }
  return clauses;
}

}  // namespace muster::htcondor
