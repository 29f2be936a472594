#include "places/cluster/protocol/submission.h"

#include <fcntl.h>
#include <sys/stat.h>

#include <algorithm>

#include <fmt/core.h>

#include "base/strings.h"
#include "os/path.h"
#include "text/records.h"

namespace muster {
namespace {

template <typename Visit>
void for_each_line(const std::string& path, const Visit& visit) {
  const std::string text = os::read_file(path).value_or("");
  for (std::string_view rest = text; const auto line = take_whole_line(rest);)
    visit(FieldReader(*line));
}

std::string head_of(const Manifest& manifest) {
  FieldWriter fields("submission");
  fields.text("place", manifest.place).text("run", manifest.run_dir);
  fields.integer("lanes", manifest.lanes).integer("stands_alone", manifest.stands_alone);
  if (manifest.travels_from) fields.text("travels_from", *manifest.travels_from);
  if (manifest.picks_cards) fields.integer("picks_cards", 1);
  if (manifest.is_for_workers) fields.integer("workers", 1);
  if (manifest.given_time) fields.integer("given_time", manifest.given_time->count());
  return fields.line() + "\n";
}

Manifest manifest_from(const FieldReader& fields) {
  Manifest manifest{.place = fields.text("place"),
                    .run_dir = fields.text("run"),
                    .lanes = fields.get<int>("lanes"),
                    .stands_alone = fields.get<bool>("stands_alone")};
  if (std::string root = fields.text("travels_from"); !root.empty())
    manifest.travels_from = std::move(root);
  manifest.picks_cards = fields.get<bool>("picks_cards");
  manifest.is_for_workers = fields.get<bool>("workers");
  if (const auto time = fields.integer("given_time")) manifest.given_time = Duration(*time);
  return manifest;
}

}  // namespace

Returned fate_after(Urgency stop) {
  if (stop == Urgency::kRetract) return {};
  if (stop == Urgency::kEarlyStop) return {State::kStopped, "stopped early by its 'stop' rule"};
  return {State::kCancelled, "cancelled before it started"};
}

void append_to_file(const std::string& path, std::string_view bytes) {
  os::write_to(os::open_file(path, O_WRONLY | O_CREAT | O_APPEND), bytes, path);
}

SubmissionFolder SubmissionFolder::create(const Submission& submission) {
  SubmissionFolder folder(submission.folder());
  os::make_folders(folder.path());
  std::string manifest = head_of(submission);
  std::string all_job_tasks;
  for (int job = 0; job < std::ssize(submission.jobs); ++job) {
    FieldWriter fields("job");
    std::string job_tasks;
    for (const JobTask& job_task : submission.jobs[job]) {
      fields.integer("task", job_task.task()).text("terms", job_task.terms);
      job_tasks += encode(job_task);
    }
    if (submission.travels_from) {
      os::write_file(folder.file_of_job(job, "tickets"), job_tasks);
      os::write_file(folder.journal(job), "");
    } else {
      fields.integer("offset", std::ssize(all_job_tasks)).integer("size", std::ssize(job_tasks));
      all_job_tasks += job_tasks;
    }
    manifest += fields.line() + "\n";
  }
  if (!submission.travels_from) os::replace_file(folder.file("tickets"), all_job_tasks);
  os::replace_file(folder.file("manifest"), manifest);
  return folder;
}

std::string SubmissionFolder::name() const { return std::string(os::name_of(path_)); }

std::string SubmissionFolder::batch() const { return name().substr(0, name().rfind('-')); }

std::string SubmissionFolder::file(std::string_view name) const {
  return os::join_path(path_, name);
}

std::string SubmissionFolder::file_of_job(int job, std::string_view suffix) const {
  return fmt::format("{}/{}.{}", path_, job, suffix);
}

void SubmissionFolder::touch_journal(int job) const {
  ::utimensat(AT_FDCWD, journal(job).c_str(), nullptr, 0);
}

std::optional<SubmissionFolder::Contents> SubmissionFolder::read() const {
  std::optional<Contents> contents;
  for_each_line(file("manifest"), [&](const FieldReader& fields) {
    if (fields.kind() == "submission") contents = Contents{manifest_from(fields)};
    if (fields.kind() != "job" || !contents) return;
    std::vector<TaskId>& tasks = contents->tasks.emplace_back();
    for (const std::string& id : fields.texts("task"))
      tasks.push_back(static_cast<TaskId>(parse_integer(id).value_or(0)));
    const std::vector<std::string> terms = fields.texts("terms");
    for (size_t i = 0; i < std::min(tasks.size(), terms.size()); ++i)
      contents->terms[tasks[i]] = terms[i];
  });
  return contents;
}

std::vector<JobTask> SubmissionFolder::job_tasks(int job) const {
  if (const auto own = os::read_file(file_of_job(job, "tickets"))) return decode_job_tasks(*own);
  std::string text;
  int index = 0;
  for_each_line(file("manifest"), [&](const FieldReader& fields) {
    if (fields.kind() != "job" || index++ != job) return;
    text = os::read_at(os::open_file(file("tickets"), O_RDONLY).get(),
                       fields.get<int64_t>("offset"), fields.get<size_t>("size"));
  });
  return decode_job_tasks(text);
}

void SubmissionFolder::note_sent(const Sent& sent) const {
  FieldWriter fields("sent");
  fields.integer("from", sent.from).integer("to", sent.to).text("id", sent.id);
  append_to_file(file("sent"), fields.line() + "\n");
}

std::vector<Sent> SubmissionFolder::sent() const {
  std::vector<Sent> all;
  for_each_line(file("sent"), [&](const FieldReader& fields) {
    all.push_back({fields.get<int>("from"), fields.get<int>("to"), fields.text("id")});
  });
  return all;
}

void SubmissionFolder::request_stop(int job, const StopRequest& request) const {
  FieldWriter fields("stop");
  fields.integer("task", request.task).integer("urgency", static_cast<int>(request.urgency));
  append_to_file(file_of_job(job, "stop"), fields.line() + "\n");
}

std::vector<StopRequest> SubmissionFolder::stop_requests(int job) const {
  std::vector<StopRequest> requests;
  for_each_line(file_of_job(job, "stop"), [&](const FieldReader& fields) {
    requests.push_back(
        {fields.get<TaskId>("task"), static_cast<Urgency>(fields.get<int>("urgency"))});
  });
  return requests;
}

}  // namespace muster
