#include "places/cluster/protocol/job_journal.h"

#include <fcntl.h>
#include <unistd.h>

#include <cerrno>

#include "os/file.h"
#include "os/filesystem.h"
#include "os/path.h"
#include "os/token.h"
#include "places/cluster/protocol/sealed_file.h"
#include "text/records.h"
#include "worker/supervisor/event_fields.h"

namespace muster {
namespace {

using namespace job_record;

struct LineMaker {
  TaskId task;

  FieldWriter begin(std::string_view kind) const { return FieldWriter(kind).integer("task", task); }

  FieldWriter operator()(const Claim& claim) const {
    return FieldWriter("claim")
        .text("job", claim.job)
        .text("host", claim.host)
        .text("alias", claim.alias);
  }
  FieldWriter operator()(const Start& start) const {
    FieldWriter fields = begin("start");
    write_start(fields, start.attempt);
    return fields.integer("whole_time", start.has_whole_time);
  }
  FieldWriter operator()(const End& end) const {
    FieldWriter fields = begin("end");
    write_end(fields, end.attempt);
    return fields.integer("stays", end.attempt.stays).text("state", name_of(end.state));
  }
  FieldWriter operator()(const Cut& cut) const {
    FieldWriter fields = begin("cut");
    write_end(fields, cut.attempt);
    return fields;
  }
  FieldWriter operator()(const Returned& returned) const {
    return begin("return").text("state", name_of(returned.state)).text("reason", returned.reason);
  }
};

std::string line_of(const JobRecord& record) {
  return sealed(std::visit(LineMaker{record.task}, record.what));
}

std::optional<JobRecord> parse(const FieldReader& fields) {
  const auto task = fields.get<TaskId>("task");
  const std::string_view kind = fields.kind();
  const State state = parse_state(fields.text("state")).value_or(State::kPending);
  if (kind == "claim")
    return JobRecord{0, Claim{fields.text("job"), fields.text("host"), fields.text("alias")}};
  if (kind == "start")
    return JobRecord{task, Start{read_start(fields), fields.get<bool>("whole_time")}};
  if (kind == "cut") return JobRecord{task, Cut{read_end(fields)}};
  if (kind == "return") return JobRecord{task, Returned{state, fields.text("reason")}};
  if (kind != "end") return std::nullopt;
  End end{read_end(fields), state};
  end.attempt.stays = fields.get<bool>("stays");
  return JobRecord{task, std::move(end)};
}

// A link is atomic even on NFS, and the file is never seen without its first line.
bool create_with(const std::string& path, const std::string& line) {
  const std::string draft = path + "." + os::new_token();
  os::write_file(draft, line);
  const int error = ::link(draft.c_str(), path.c_str()) == 0 ? 0 : errno;
  os::remove_file(draft);
  if (error == 0 || error == EEXIST) return error == 0;

  const os::Fd file = os::try_open(path, O_WRONLY | O_CREAT | O_EXCL);  // There are no links here.
  if (!file && errno == EEXIST) return false;
  if (!file || !os::write_all(file.get(), line) || !os::confirm_written(file.get()))
    os::throw_errno("create", path);
  return true;
}

}  // namespace

bool claim_journal(const std::string& path, const Claim& claim) {
  const std::string line = line_of({0, claim});
  if (create_with(path, line)) return true;

  os::refresh_folder(std::string(os::parent_of(path)));
  int64_t offset = 0;
  const auto records = read_journal(path, offset);
  if (!records) return false;
  // A journal that travels with its job is made beforehand, empty.
  const bool travels = records->empty() && os::exists(path.substr(0, path.rfind('.')) + ".tickets");
  const auto* first = records->empty() ? nullptr : std::get_if<Claim>(&records->front().what);
  if (!travels && (first == nullptr || first->job != claim.job)) return false;
  append_sealed(path, line, false);
  return true;
}

void append_to_journal(const std::string& path, const std::vector<JobRecord>& records, bool syncs) {
  std::string text;
  for (const JobRecord& record : records) text += line_of(record);
  append_sealed(path, text, syncs);
}

std::optional<std::vector<JobRecord>> read_journal(const std::string& path, int64_t& offset) {
  std::vector<JobRecord> records;
  const bool is_there = read_sealed(path, offset, "claim", [&](const FieldReader& fields) {
    if (auto record = parse(fields)) records.push_back(std::move(*record));
  });
  return is_there ? std::optional(std::move(records)) : std::nullopt;
}

}  // namespace muster
