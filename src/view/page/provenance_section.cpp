#include <algorithm>
#include <set>

#include <fmt/core.h>

#include "base/unicode.h"
#include "view/page/sections.h"
#include "view/results/provenance_report.h"

namespace muster::page {
namespace {

constexpr size_t kMostLaunches = 5;
constexpr size_t kLongestDiff = 60'000;
constexpr size_t kLongestCommand = 2000;
constexpr size_t kProvenanceBytes = 1 << 20;
constexpr std::string_view kCommand = "muster results --provenance";

std::string launch_card(const RunHistory& history, size_t place) {
  const Facts& launch = history.launches()[place];
  const std::string branch = launch.find("git_branch");
  const std::string diff_file = launch.find("git_diff");
  std::string commit = launch.find("git_commit");
  if (!commit.empty()) {
    commit += (branch.empty() ? "" : " on " + branch) +
              (diff_file.empty() ? "" : ", with uncommitted changes");
  }
  std::string diff = diff_file.empty() ? "" : history.content_of(diff_file, kLongestDiff);
  if (diff.size() == kLongestDiff) diff += "\nThe rest is in .muster/provenance/" + diff_file;
  Variables environment;
  for (const auto& [name, value] : launch.values) {
    if (name.starts_with("env.")) environment.emplace_back(name.substr(name.find('.') + 1), value);
  }
  return card(fmt::format("Launch {}, {}", place + 1, utc_text(launch.at)),
              definitions({{"command", launch.find("launch")},
                           {"note", launch.find("note")},
                           {"user", launch.find("user")},
                           {"commit", commit.empty() ? "none" : commit},
                           {"remote", launch.find("git_remote")},
                           {"not tracked", launch.find("git_untracked")},
                           {"modules", launch.find("modules")}}) +
                  folded("Uncommitted changes", preformatted(diff)) +
                  folded("Environment", definitions(environment)));
}

Sheet machines_sheet(const RunHistory& history, const std::set<std::string>& hosts) {
  Sheet sheet{"Machines",
              {{"host"},
               {"CPU"},
               {"CPUs", true},
               {"memory", true},
               {"GPUs"},
               {"driver"},
               {"system"},
               {"kernel"}}};
  for (const std::string& host : hosts) {
    std::set<std::string> seen;
    for (const Facts& facts : history.machine(host)) {
      std::vector<Cell> row = {host,
                               facts.find("cpu"),
                               facts.find("cpu_count"),
                               facts.find("memory"),
                               counted(cards_in(facts)),
                               facts.find("driver"),
                               facts.find("system"),
                               facts.find("kernel")};
      std::string whole;
      for (const Cell& cell : row) whole += cell.text + "\n";
      if (seen.insert(whole).second) sheet.rows.push_back(std::move(row));
    }
  }
  return without_empty_columns(std::move(sheet));
}

std::vector<Cell> attempt_row(const Attempt& attempt, const RunHistory& history) {
  const std::optional<Outcome>& outcome = attempt.outcome;
  const std::string ending = !outcome                   ? "running"
                             : !outcome->reason.empty() ? outcome->reason
                             : attempt.has_failed()     ? std::string(name_of(outcome->ending))
                                                        : "done";
  const auto launch = history.launch_of(attempt);
  return {std::to_string(attempt.task),
          std::to_string(attempt.start.serial),
          utc_text(attempt.start.at),
          seconds_text(attempt),
          Cell(ending, attempt.has_failed() ? Ink::kRed : Ink::kPlain),
          attempt.start.host,
          attempt.start.job,
          history.models_of(attempt),
          launch ? std::to_string(*launch + 1) : "",
          attempt.code,
          attempt.loads_modules ? history.facts_of(attempt).find("modules") : "",
          ellipsize(attempt.command, kLongestCommand)};
}

std::string attempts_table(FirstRows attempts) {
  Sheet sheet{"Attempts",
              {{"id", true},
               {"attempt", true},
               {"started"},
               {"seconds", true},
               {"ending"},
               {"host"},
               {"job"},
               {"GPU"},
               {"launch", true},
               {"code"},
               {"modules"},
               {"command"}},
              std::move(attempts.rows)};
  return table(without_empty_columns(std::move(sheet)),
               {.bytes = kProvenanceBytes, .command = kCommand, .further_rows = attempts.further});
}

std::string tables_of(const RunHistory& history) {
  std::set<std::string> hosts;
  FirstRows attempts(kProvenanceBytes);
  Sheet accepted{"Changes that were accepted",
                 {{"id", true}, {"change"}, {"by"}, {"at"}, {"note"}}};
  history.for_each(
      [&](const Attempt& attempt) {
        hosts.insert(attempt.start.host);
        attempts.offer([&] { return attempt_row(attempt, history); });
        for (const Acceptance& one : attempt.acceptances)
          accepted.rows.push_back(
              {std::to_string(attempt.task), one.change, one.user, utc_text(one.at), one.note});
      },
      [&](TaskId) { return attempts.has_room(); });
  const TableOptions limits{.bytes = kProvenanceBytes, .command = kCommand};
  return table(machines_sheet(history, hosts), limits) +
         table(without_empty_columns(std::move(accepted)), limits) +
         folded("Every attempt, with its command", attempts_table(std::move(attempts)));
}

}  // namespace

std::string provenance_section(const RunHistory& history) {
  const size_t launches = history.launches().size();
  std::string earlier;
  for (size_t back = 2; back <= std::min(launches, kMostLaunches); ++back)
    earlier += launch_card(history, launches - back);
  if (launches > kMostLaunches)
    earlier += paragraph("'muster results --provenance' has the others.", "dim");
  return (launches > 0 ? launch_card(history, launches - 1) : "") +
         folded("Earlier launches", earlier) + tables_of(history);
}

}  // namespace muster::page
