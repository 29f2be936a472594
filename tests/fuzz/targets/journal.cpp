// What Muster reads back from a run: the journals of supervisors and of jobs, tickets, workers'
// mail and roster, HTCondor's event log, its entry on the board of runs, and notes of secrets.
#include "worker/supervisor/journal.h"

#include "base/digest.h"
#include "fuzz/harness.h"
#include "places/cluster/protocol/job_journal.h"
#include "places/cluster/protocol/job_task.h"
#include "places/cluster/protocol/mailbox.h"
#include "places/htcondor/event_log.h"
#include "places/pool/roster.h"
#include "places/pool/status_file.h"
#include "probe/printed_secrets.h"
#include "worker/board_entry.h"

namespace muster::fuzz {
namespace {

// No mutation would hit on a checksum, so a line that ends in '#' gets one.
std::string with_checksums(std::string_view input) {
  std::string text;
  while (!input.empty()) {
    const std::string_view line = take_until(input, '\n');
    const std::string_view fields = line.substr(0, line.size() - 1);
    text += line.ends_with('#') ? fmt::format("{} {:08x}\n", fields, digest(fields) >> 32)
                                : fmt::format("{}\n", line);
  }
  return text;
}

void read_journals(const std::string& text) {
  const std::string path = write_scratch_file("journal", text);
  JournalReader journal(scratch(), "journal");
  std::vector<Event> events;
  journal.read_new(events);
  journal.is_within_attempt();
  require(journal.offset() <= std::ssize(text), "a reader stays within its journal");
  sort_by_attempt(events);
  Progress progress;
  for (const Event& event : events) {
    if (!apply(progress, event, 1)) continue;
    reason_after(progress, event);
    require(!apply(progress, event, 1), "an event that is replayed changes nothing");
  }

  int64_t offset = 0;
  require(read_journal(path, offset) && offset <= std::ssize(text), "a job's journal is read");
  require(read_journal(path, offset)->empty(), "no record is read twice");
}

void read_tickets(std::string_view text) {
  for (const JobTask& ticket : decode_job_tasks(text)) {
    require(!ticket.orders.empty(), "a ticket has an order");
    const std::string written = encode(ticket);
    require(encode(decode_job_tasks(written).at(0)) == written, "a ticket survives being written");
  }
}

// What one side has read, written again, must read the same.
template <typename Mail>
void check_mail(const std::string& text, const char* suffix,
                std::optional<std::vector<Mail>> (Mailbox::*read)()) {
  const auto rewritten = [&](const std::string& from) {
    write_scratch_file(fmt::format("b.1.{}", suffix), from);
    const std::string path = write_scratch_file(fmt::format("b.2.{}", suffix), "");
    Mailbox first(scratch(), "b", 1);
    Mailbox second(scratch(), "b", 2);
    for (const Mail& mail : (first.*read)().value_or(std::vector<Mail>())) second.post(mail);
    require((first.*read)().value_or(std::vector<Mail>(1)).empty(), "no mail is read twice");
    second.send();
    return os::read_file(path).value_or("");
  };
  const std::string once = rewritten(text);
  require(rewritten(once) == once, "mail survives being written");
}

void read_pool_files(const std::string& text) {
  check_mail(text, "orders", &Mailbox::read_orders);
  check_mail(text, "reports", &Mailbox::read_reports);
  write_scratch_file("roster", text);
  Roster(scratch()).read();
  write_scratch_file("status", text);
  encode(posted_worker_statuses(scratch()));
}

void read_board_entry(std::string_view text) {
  const std::optional<BoardEntry> entry = decode_board_entry(text);
  if (!entry) return;
  const std::string written = encode(*entry);
  require(encode(decode_board_entry(written).value_or(BoardEntry())) == written,
          "an entry survives being written");
}

void read_secret_notes(const std::string& text) {
  constexpr std::string_view kLog = "password swordfish";
  write_scratch_file(".printed", text);
  for (const Secret& secret : printed_secrets(write_scratch_file("stdout.log", kLog))) {
    require(!secret.value.empty() && kLog.find(secret.value) != std::string_view::npos,
            "a secret is a part of its log");
  }
}

}  // namespace

void try_input(std::string_view input) {
  read_journals(with_checksums(input));
  succeeds([&] { read_tickets(input); });
  succeeds([&] { read_pool_files(with_checksums(input)); });
  read_board_entry(input);
  read_secret_notes(with_checksums(input));
  JobStatuses statuses;
  htcondor::take_events(input, statuses);
  require(input.find("\n...\n") == std::string_view::npos, "all whole events are taken");
}

}  // namespace muster::fuzz
