// The jobs of a submit file's text.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "base/mistake.h"
#include "base/strings.h"
#include "formats/htcondor/job_ad.h"
#include "formats/htcondor/roster.h"
#include "text/encoding.h"

namespace muster::htcondor {

struct Submitted {
  Submission submission;
  Diagnostics diagnostics;
  std::unique_ptr<SubmitFile> file;
  Roster roster;
  std::vector<Job> jobs;
  std::vector<classad::Ad> ads;

  explicit Submitted(const std::string& text, const std::string& folder = "/work",
                     const Additions& additions = {})
      : submission{.file = "job.sub", .folder = folder, .seed = 7},
        file(read_submit_file(decode_source("job.sub", text), additions, submission, diagnostics)),
        roster(roster_of(*file)) {
    try {
      for (const Roster::Entry& entry : roster.entries) {
        jobs.push_back(make_job(*file, file->batches[entry.batch],
                                position_of(*file, entry, entry.place), submission, diagnostics));
        ads.push_back(ad_of(jobs.back(), submission));
      }
    } catch (const Mistake& mistake) {
      mistake.report(diagnostics);
    }
  }

  // Each job's arguments, with '|' between them.
  std::vector<std::string> arguments() const {
    if (diagnostics.has_errors()) return {diagnostics.render()};
    std::vector<std::string> lines;
    lines.reserve(jobs.size());
    for (const Job& job : jobs) lines.push_back(join(job.arguments, "|"));
    return lines;
  }
};

}  // namespace muster::htcondor
