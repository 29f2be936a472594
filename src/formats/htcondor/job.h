// One job of a submit file, with its macros expanded.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "formats/htcondor/expander.h"
#include "formats/htcondor/job_order.h"
#include "formats/htcondor/submit_file.h"

namespace muster::htcondor {

struct Setting {
  const Macro* macro = nullptr;
  std::string text;

  const SourceSpan& span() const { return macro->span; }
};

struct Job {
  std::vector<Setting> settings;  // Commands, attributes and requests. Each is there once.
  std::vector<std::string> arguments;
  Variables environment;
  std::string image;  // Empty for none. A file's path is absolute.
  bool is_executable_in_image = false;
  bool may_transfer = true;
  JobOrder order;

  // Both give null for what is absent or empty. A command goes by its first name.
  const Setting* find(std::string_view command) const;
  const Setting* find_attribute(std::string_view name) const;

  std::string_view text_of(std::string_view command) const;
  SourceSpan span_of(std::string_view command) const;
};

// HTCondor keeps the jobs of a cluster as changes to the first. So a later job has the variables of
// the first that it does not set itself, and its arguments if it has none.
void take_after(const Job& first, Job& job, const SourceSpan& span, Diagnostics& diagnostics);

// Throws Mistake. Only warnings go to `diagnostics`. The job points into `file`.
Job make_job(const SubmitFile& file, const Batch& batch, const Position& position,
             const Submission& submission, Diagnostics& diagnostics);

}  // namespace muster::htcondor
