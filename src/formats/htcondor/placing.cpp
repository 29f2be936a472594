#include "formats/htcondor/placing.h"

#include "formats/htcondor/demand.h"
#include "formats/htcondor/job_ad.h"
#include "formats/htcondor/passing_on.h"
#include "places/htcondor/settings.h"
#include "places/slurm/settings.h"

namespace muster::htcondor {
namespace {

// For the engine's messages about a request that is too large.
void note_spans(const Job& job, const Site& site, Step& step) {
  const auto note = [&](const char* setting, std::string_view attribute) {
    if (SourceSpan span = span_of_attribute(job, attribute); span.file)
      step.setting_spans.emplace(setting, std::move(span));
  };
  note("cpus", "RequestCpus");
  note("memory", "RequestMemory");
  note("gpus", "RequestGPUs");
  for (const auto& [attribute, meaning] : site.meanings) {
    if (meaning.of == Meaning::Of::kGpuMemory) note("gpu_memory", attribute);
    if (meaning.of == Meaning::Of::kTime) note("time", attribute);
  }
}

}  // namespace

Placer::Placer(const SourceOptions& options, const Submission& submission)
    : options_(options),
      submission_(submission),
      machine_(machine_ad(options.cpus, options.memory, submission.run_dir)) {
  if (options.place == Destination::kHere) site_attributes_ = options.site.attributes;
  site_attributes_.update(options.site.given);
}

const Terms& Placer::terms_for(const Job& job, Campaign& campaign, const Lacks& lacks) {
  std::string demands = demands_of(job);
  if (const auto known = terms_.find(demands); known != terms_.end()) return known->second;

  const classad::Ad ad = ad_of(job, submission_);
  for (const auto& [name, expression] : ad.attributes()) {
    for (const classad::Expression& reference : classad::references_in(expression))
      consulted_.insert(reference->name);
  }
  Step& step = campaign.steps.front();
  note_spans(job, options_.site, step);
  const auto at_once = classad::evaluate(ad.find("JobMaterializeLimit")).whole_number();
  if (at_once > 0 && at_once < kMaxTasks) step.max_parallel = static_cast<int>(*at_once);

  // A pool knows best what its own attributes mean.
  const bool is_for_pool = options_.place == Destination::kPool;
  Kind kind = kind_of(job, ad, machine_, is_for_pool ? Site() : options_.site, options_.grace);
  kind.metrics = options_.metrics;
  GpuRequest& gpu = kind.request.gpu;
  std::vector<Clause> clauses = clauses_of(job, ad, gpu.is_wanted());
  std::erase_if(clauses, [&](const Clause& clause) { return clause.is_waived(options_.waived); });

  Terms terms;
  if (options_.place == Destination::kHere) {
    match_here(ad, clauses, gpu, lacks);
  } else if (options_.place == Destination::kSlurm) {
    terms.place_settings[slurm::kName] = slurm_options(ad, clauses, options_.site, lacks);
  } else {
    terms.place_settings[kName] = htcondor_commands(job, ad, options_.waived);
  }
  terms.kind = campaign.intern(std::move(kind));
  return terms_[std::move(demands)] = std::move(terms);
}

void Placer::match_here(const classad::Ad& ad, const std::vector<Clause>& clauses,
                        GpuRequest& request, const Lacks& lacks) {
  if (clauses.empty() && !(request.is_wanted() && ad.find("Rank"))) return;
  if (!matcher_) matcher_.emplace(machine_, site_attributes_, options_.find_gpus());
  request.cards = matcher_->match(ad, clauses, request.count, lacks);
}

}  // namespace muster::htcondor
