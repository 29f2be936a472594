#include "formats/htcondor/submission.h"

#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

#include <algorithm>
#include <ctime>

#include "base/strings.h"
#include "formats/htcondor/keywords.h"
#include "formats/htcondor/quoting.h"
#include "os/file.h"
#include "os/path.h"
#include "os/process.h"
#include "text/fields.h"

namespace muster::htcondor {
namespace {

constexpr size_t kMostPathsTried = 200;

std::string record_in(const std::string& run_dir) { return run_dir + "/.muster/submission"; }

// The counter lies with the files that are named after clusters, and so outlasts the runs.
std::string counter_for(const Submission& submission) {
  const bool is_writable = ::access(submission.home.c_str(), W_OK) == 0;
  return (is_writable ? submission.home : os::parent_of(submission.run_dir)) + "/.muster-cluster";
}

int64_t last_cluster(const std::string& counter_text) {
  return std::clamp<int64_t>(parse_integer(trim(counter_text)).value_or(0), 0, INT32_MAX);
}

// The words of the file that may be relative paths of what it reads.
std::vector<std::string> paths_named_in(const SourceFile& file) {
  std::vector<std::string> paths;
  for (const std::string_view line : split(file.text, '\n')) {
    const std::vector<std::string> words = split_at_any(line, " \t=:,()\"");
    if (words.empty() || paths.size() > kMostPathsTried) continue;
    const Keyword* keyword = find_keyword(words.front());
    const std::string command =
        keyword != nullptr ? std::string(keyword->name) : to_lower(words.front());
    for (const char* reader : {"executable", "arguments", "initialdir", "input",
                               "transfer_input_files", "include", "queue"}) {
      if (command == reader) paths.insert(paths.end(), words.begin() + 1, words.end());
    }
  }
  return paths;
}

// condor_submit goes by the folder that it is called in. That is mostly the file's own, and a file
// that is meant to be submitted from elsewhere shows it by the paths that it names.
std::string folder_of_submission(const SourceFile& file, const std::string& home) {
  std::string here = os::real_path(".");
  if (here == home) return here;
  int lead = 0;
  for (const std::string& word : paths_named_in(file)) {
    const size_t open = word.find_first_of("$*?[");
    const std::string path =
        open == std::string::npos ? word : os::parent_of(word.substr(0, open + 1));
    lead += (os::exists(os::join_path(here, path)) ? 1 : 0) -
            (os::exists(os::join_path(home, path)) ? 1 : 0);
  }
  return lead > 0 ? here : home;
}

}  // namespace

Submission submission_for(const SourceFile& file, const std::string& home,
                          const std::string& run_dir, bool is_dry_run) {
  Submission submission{.file = std::string(os::name_of(file.name)),
                        .home = home,
                        .run_dir = run_dir,
                        .launch_time = std::time(nullptr)};
  if (const auto line = os::read_file(record_in(run_dir))) {
    const FieldReader fields(trim(*line));
    submission.folder = os::normal_path(os::join_path(home, fields.text("folder")));
    submission.cluster = fields.get<int64_t>("cluster");
    submission.time = fields.get<int64_t>("time");
    submission.seed = fields.get<uint64_t>("seed");
    submission.is_recorded = true;
    return submission;
  }
  submission.folder = folder_of_submission(file, home);
  submission.time = submission.launch_time;
  submission.seed = os::random_number() >> 1;
  if (!is_dry_run) submission.cluster = next_cluster(submission);
  return submission;
}

int64_t next_cluster(const Submission& submission) {
  return last_cluster(os::read_file(counter_for(submission), 32).value_or("")) + 1;
}

int64_t take_clusters(const Submission& submission, int64_t least, int64_t count) {
  const std::string path = counter_for(submission);
  const os::Fd counter = os::open_file(path, O_RDWR | O_CREAT);
  ::flock(counter.get(), LOCK_EX);
  const int64_t first = std::max(least, last_cluster(os::read_at(counter.get(), 0, 32)) + 1);
  os::write_to(counter, fmt::format("{}\n", first + count - 1), path);
  return first;
}

void store(Submission& submission) {
  FieldWriter fields("submission");
  fields.integer("cluster", submission.cluster).integer("time", submission.time);
  fields.integer("seed", static_cast<int64_t>(submission.seed));
  fields.text("folder", os::relative_path(submission.folder, submission.home));
  os::replace_file(record_in(submission.run_dir), fields.line() + "\n");
  submission.is_recorded = true;
}

}  // namespace muster::htcondor
