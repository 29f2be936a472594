#include "view/results/provenance_report.h"

#include <algorithm>
#include <ctime>
#include <set>

#include <fmt/chrono.h>

#include "base/strings.h"
#include "text/json.h"
#include "view/results/results.h"

namespace muster {
namespace {

constexpr size_t kMostValues = 4;

std::tm utc_of(Timestamp time) { return fmt::gmtime(std::chrono::system_clock::to_time_t(time)); }

void write_attempt(const RunHistory& history, const Attempt& attempt, JsonWriter& json) {
  const auto text = [&](std::string_view key, const std::string& value) {
    json.key(key).string_or_null(value);
  };
  json.key("id").integer(attempt.task).key("step").string(attempt.step);
  json.key("attempt").integer(attempt.start.serial).key("latest").boolean(attempt.is_latest);
  text("started", iso_text(attempt.start.at));
  text("ended", attempt.outcome ? iso_text(attempt.outcome->at) : "");
  text("ending", attempt.outcome ? std::string(name_of(attempt.outcome->ending)) : "");
  const auto code = attempt.outcome ? attempt.outcome->exit_code : std::nullopt;
  code ? json.key("exit_code").integer(*code) : json.key("exit_code").null();
  text("job", attempt.start.job);
  text("command", attempt.command);
  text("cwd", attempt.cwd);
  text("code", attempt.code);
  json.key("files").begin_object();
  for (const auto& [path, digest] : attempt.start.origin.inputs())
    json.key(path).string(fmt::format("{:016x}", digest));
  json.end_object().key("accepted").begin_array();
  for (const Acceptance& acceptance : attempt.acceptances) {
    json.begin_object();
    text("at", iso_text(acceptance.at));
    text("user", acceptance.user);
    text("change", acceptance.change);
    text("note", acceptance.note);
    json.end_object();
  }
  json.end_array();

  const Facts facts = history.facts_of(attempt);
  for (const char* name : {"host", "cpu", "cpu_count", "memory", "gpu", "driver", "system",
                           "kernel", "modules", "git_commit", "git_branch", "git_remote",
                           "git_diff", "git_untracked", "launch", "user", "note"}) {
    text(name, facts.find(name));
  }
  json.key("env").begin_object();
  for (const auto& [name, value] : facts.values) {
    if (name.starts_with("env.")) json.key(name.substr(name.find('.') + 1)).string(value);
  }
  json.end_object();
}

std::string without_own_paths(const std::string& text, const RunHistory& history,
                              const Attempt& attempt) {
  return replace_all(replace_all(text, attempt.dir, "DIR"), history.run_dir(), "RUN");
}

using FactValues = std::map<std::string, std::set<std::string>>;

FactValues facts_behind(const RunHistory& history) {
  FactValues all;
  history.for_each_whole([&](const Attempt& attempt) {
    if (!attempt.is_latest) return;
    if (!attempt.code.empty()) all["code"].insert(attempt.code);
    for (const auto& [name, value] : history.facts_of(attempt).values) {
      // These facts name the run, or say which card a task happened to get.
      if (name == "launch" || name == "env.CUDA_VISIBLE_DEVICES") continue;
      all[name].insert(without_own_paths(value, history, attempt));
    }
  });
  return all;
}

std::string listed(const std::set<std::string>& values) {
  std::vector<std::string> shown(values.begin(), values.end());
  if (shown.size() > kMostValues) {
    shown[kMostValues - 1] = fmt::format("{} more", shown.size() - kMostValues + 1);
    shown.resize(kMostValues);
  }
  return shown.empty() ? "-" : join(shown, ", ");
}

// The commands by task label, which the iterations of a JUBE step share.
std::map<std::string, std::set<std::string>> commands_behind(const RunHistory& history) {
  std::map<std::string, std::set<std::string>> all;
  history.for_each_whole([&](const Attempt& attempt) {
    if (attempt.is_latest && !attempt.command.empty())
      all[attempt.label].insert(without_own_paths(attempt.command, history, attempt));
  });
  return all;
}

const std::string* first_not_among(const std::set<std::string>& these,
                                   const std::set<std::string>& those) {
  const auto found =
      std::ranges::find_if(these, [&](const std::string& one) { return !those.contains(one); });
  return found == these.end() ? nullptr : &*found;
}

// For each step, the first task of both runs that ran something else. More iterations of the same
// are no difference.
void add_commands(const RunHistory& a, const RunHistory& b, Sheet& sheet) {
  auto earlier = commands_behind(a);
  auto later = commands_behind(b);
  std::set<std::string> steps;
  b.for_each([&](const Attempt& attempt) {
    const auto commands = later.extract(attempt.label);
    if (commands.empty() || steps.contains(attempt.step)) return;
    const std::string* before = first_not_among(earlier[attempt.label], commands.mapped());
    const std::string* after = first_not_among(commands.mapped(), earlier[attempt.label]);
    if (before == nullptr || after == nullptr) return;
    steps.insert(attempt.step);
    sheet.rows.push_back({"command of " + attempt.step, *before, *after});
  });
}

}  // namespace

std::string iso_text(Timestamp time) {
  return fmt::format("{:%FT%T}.{:06}Z", utc_of(time), time.time_since_epoch().count() % 1'000'000);
}

std::string utc_text(Timestamp time) { return fmt::format("{:%F %T} UTC", utc_of(time)); }

void write_provenance(const std::vector<std::pair<std::string, RunHistory>>& runs, Output& output) {
  JsonWriter json(output.text());
  json.begin_array();
  for (const auto& run : runs) {
    run.second.for_each_whole([&](const Attempt& attempt) {
      json.begin_object();
      if (!run.first.empty()) json.key(kSideColumn).string(run.first);
      write_attempt(run.second, attempt, json);
      json.end_object();
      output.pass_on();
    });
  }
  json.end_array();
  output.write("\n");
}

Sheet provenance_differences(const RunHistory& a, const RunHistory& b) {
  Sheet sheet{.columns = {{"what"}, {"A"}, {"B"}}};
  FactValues before = facts_behind(a);
  FactValues after = facts_behind(b);
  for (const auto& [name, values] : before) after.try_emplace(name);
  for (const auto& [name, values] : after) {
    if (before[name] != values) sheet.rows.push_back({name, listed(before[name]), listed(values)});
  }
  add_commands(a, b, sheet);
  return sheet;
}

}  // namespace muster
