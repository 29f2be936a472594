#include "places/described/submit_command.h"

#include <algorithm>

#include <fmt/core.h>

#include "base/errors.h"
#include "base/strings.h"
#include "places/described/job_ids.h"
#include "places/described/settings.h"

namespace muster::described {
namespace {

using python::Value;

// The name tells which job of its submission a plain job is, since no index does.
std::string job_name(const Delivery& delivery) {
  const Submission& submission = delivery.submission;
  std::string name = submission.title;
  if (name.empty() || !is_letter(name.front())) name.insert(0, "m");
  const bool is_part = delivery.to - delivery.from == 1 && submission.jobs.size() > 1;
  return is_part ? element_id(name, delivery.from) : name;
}

Value list_of(const std::vector<std::string>& texts) {
  std::vector<Value> items;
  std::ranges::transform(texts, std::back_inserter(items), Value::string);
  return Value::list(std::move(items));
}

Values submit_values(const Delivery& delivery) {
  const Submission& submission = delivery.submission;
  const Request& request = submission.request;
  const int64_t seconds =
      std::chrono::ceil<std::chrono::seconds>(submission.given_time.value_or(Duration())).count();
  const int64_t memory = request.memory.mebibytes();
  const std::string avoided = setting_in(submission.settings, kAvoidedHosts).value_or("");
  std::vector<std::string> hosts;
  for (const std::string_view host : split(avoided, ' ')) {
    if (!host.empty()) hosts.emplace_back(host);
  }
  Values values = {
      {"name", Value::string(job_name(delivery))},
      {"folder", Value::string(submission.folder())},
      {"first", Value::integer(delivery.from + 1)},
      {"last", Value::integer(delivery.to)},
      {"at_once", Value::integer(submission.at_once.value_or(0))},
      {"after", list_of(delivery.after)},
      {"hosts", list_of(hosts)},
      {"cpus", Value::integer(request.cpus)},
      {"gpus", Value::integer(request.gpu.count)},
      {"memory_mb", Value::integer(memory)},
      {"memory_mb_per_cpu", Value::integer((memory + request.cpus - 1) / request.cpus)},
      {"seconds", Value::integer(seconds)},
      {"minutes", Value::integer((seconds + 59) / 60)},
      {"exclusive", Value::boolean(request.exclusive)}};
  values.merge(values_for_user());
  return values;
}

bool is_needed(std::string_view what, const Values& values) {
  const auto number = [&](const char* name) { return values.at(name).as_integer(); };
  const bool is_array = number("last") > number("first");
  if (what == "single") return !is_array;
  if (what == "array") return is_array;
  if (what == "at_once") return is_array && number("at_once") > 0;
  if (what == "cpus") return number("cpus") > 1;
  if (what == "memory") return number("memory_mb") > 0;
  if (what == "time") return number("seconds") > 0;
  return values.at(what == "avoid" ? "hosts" : std::string(what)).truthy();
}

}  // namespace

bool can_ask(const Description& description, std::string_view what) {
  const auto uses = [&](std::string_view name) {
    const auto array = description.ask.find("array");
    return description.submit.command.uses(name) ||
           (array != description.ask.end() && array->second.uses(name));
  };
  return description.ask.contains(what) ||
         (what == "time" ? uses("seconds") || uses("minutes") : uses(what));
}

void check_request(const Description& description, const Submission& submission) {
  const Request& request = submission.request;
  const auto require = [&](bool is_wanted, std::string_view what) {
    if (!is_wanted || description.whole_nodes || can_ask(description, what)) return;
    throw Error(
        fmt::format("the description of '{}' has no way to ask for '{}'", description.name, what),
        fmt::format("add 'ask: {{{}: OPTIONS}}' to it in your config file", what));
  };
  require(request.gpu.is_wanted(), "gpus");
  require(request.exclusive, "exclusive");
  if (request.nodes > 1) {
    throw Error(fmt::format("a task on {} has one node", description.title),
                "'nodes' needs --on slurm");
  }
  if (request.gpu.takes_all && !description.whole_nodes) {
    throw Error(fmt::format("{} does not say how many cards a node has", description.title),
                "give 'gpus' a number");
  }
  const Duration longest = description.longest_time.value_or(Duration::max());
  if (submission.time_limit > longest) {
    throw Error(
        fmt::format("a job on {} has at most {}", description.title, format_duration(longest)),
        "lower 'time'; with 'checkpoint', a task goes on in a new job");
  }
  if (std::ranges::any_of(submission.folder(), [](unsigned char c) { return c < ' '; })) {
    throw Error("the run folder's path has a line break or another control character",
                "choose another with --dir");
  }
}

std::optional<Duration> time_to_ask(const Description& description, const Submission& submission) {
  if (!submission.time_limit || !can_ask(description, "time")) return std::nullopt;
  return std::min<Duration>(std::chrono::ceil<std::chrono::minutes>(*submission.time_limit),
                            description.longest_time.value_or(Duration::max()));
}

std::vector<std::string> submit_words(const Description& description, const Delivery& delivery) {
  const Values values = submit_values(delivery);
  std::vector<std::string> words = description.submit.command.with(values);
  for (const std::string_view what : kAsks) {
    const auto found = description.ask.find(what);
    if (found != description.ask.end() && is_needed(what, values))
      std::ranges::move(found->second.with(values), std::back_inserter(words));
  }
  std::ranges::move(options_for(description, delivery.submission.settings),
                    std::back_inserter(words));
  return words;
}

Values sample_submit_values() {
  Submission submission;
  submission.request = {.cpus = 2, .memory = 1_GiB, .gpu = {.count = 1}};
  submission.given_time = std::chrono::hours(1);
  submission.at_once = 1;
  submission.settings = {{kAvoidedHosts, "node"}};
  return submit_values({submission, 0, 2, {"7"}});
}

}  // namespace muster::described
