// Turns what jobs ask for into what the chosen place understands.
#pragma once

#include <optional>
#include <string>
#include <unordered_map>

#include "formats/htcondor/job.h"
#include "formats/htcondor/matching.h"
#include "formats/htcondor/source.h"

namespace muster::htcondor {

// What jobs with the same demands have in common.
struct Terms {
  KindIndex kind = 0;
  decltype(Command::place_settings) place_settings;
};

class Placer {
 public:
  // Both must outlive this.
  Placer(const SourceOptions& options, const Submission& submission);

  // The reference lasts as long as this does. Throws Mistake.
  const Terms& terms_for(const Job& job, Campaign& campaign, const Lacks& lacks);

  const classad::Ad& site_attributes() const { return site_attributes_; }
  // The attributes that some expression of a job has named.
  const classad::NameSet& consulted() const { return consulted_; }

 private:
  void match_here(const classad::Ad& ad, const std::vector<Clause>& clauses, GpuRequest& request,
                  const Lacks& lacks);

  const SourceOptions& options_;
  const Submission& submission_;
  classad::Ad machine_;
  classad::Ad site_attributes_;
  std::optional<Matcher> matcher_;
  std::unordered_map<std::string, Terms> terms_;
  classad::NameSet consulted_;
};

}  // namespace muster::htcondor
