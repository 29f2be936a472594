#include "cli/run_options.h"

#include <algorithm>
#include <array>
#include <cstdlib>
#include <map>
#include <set>

#include "base/errors.h"
#include "base/strings.h"
#include "cli/common/defaults.h"
#include "cli/common/setting_flags.h"
#include "cli/common/worker_wishes.h"
#include "cli/formats.h"
#include "cli/sbatch/format.h"
#include "cli/target.h"
#include "os/limits.h"
#include "places/table/table.h"

namespace muster::cli {
namespace {

using Value = std::optional<std::string>;

constexpr Duration kDefaultGrace = std::chrono::seconds(5);

struct Given {
  Value on, redo, jobs, cpus, memory, grace, bundle, poll, max_failures, workers, per_worker, note,
      devices;
  bool no_container = false;
  bool share_gpus = false;
  Words params, metrics;
  std::array<Value, kSettingFlags.size()> settings;
  SelectionText selection;
  std::map<std::string, Words> format_flags;
};

constexpr auto kLimitOptions = std::to_array<std::pair<const char*, Value Given::*>>({
    {"--on", &Given::on},
    {"--workers", &Given::workers},
    {"--per-worker", &Given::per_worker},
    {"--bundle", &Given::bundle},
    {"--poll", &Given::poll},
    {"--jobs", &Given::jobs},
    {"--cpus", &Given::cpus},
    {"--memory", &Given::memory},
    {"--devices", &Given::devices},
    {"--grace", &Given::grace},
    {"--max-failures", &Given::max_failures},
});
constexpr auto kLimitFlags = std::to_array<std::pair<const char*, bool Given::*>>({
    {"--no-container", &Given::no_container},
    {"--share-gpus", &Given::share_gpus},
});

GivenLimits limits_in(const Given& given) {
  GivenLimits limits;
  for (const auto& [flag, member] : kLimitOptions) {
    if (const Value& value = given.*member) limits[flag] = *value;
  }
  for (const auto& [flag, member] : kLimitFlags) {
    if (given.*member) limits[flag] = "";
  }
  return limits;
}

Given given_by(const GivenLimits& limits) {
  Given given;
  for (const auto& [flag, member] : kLimitOptions) {
    if (limits.contains(flag)) given.*member = limits.at(flag);
  }
  for (const auto& [flag, member] : kLimitFlags) given.*member = limits.contains(flag);
  return given;
}

void declare(Arguments& arguments, Given& given, RunOptions& options) {
  arguments.repeated("-p,--param", "NAME=V1,V2", given.params, "A parameter's values");
  arguments.option("--dir", "RUN", options.dir, "The run folder (default: runs/NAME)");
  arguments.flag("--new", options.is_new, "Start a fresh run beside the old one");
  arguments.option("--redo", "changed|code|all", given.redo,
                   "From scratch: stale tasks, also those of other code, or all");
  arguments.flag("--allow-cleaned", options.launch.allows_cleaned,
                 "Start tasks although 'muster clean' has removed outputs that they name");
  arguments.option("--max-failures", "N", given.max_failures,
                   "Start nothing more once N tasks have failed; 'none' for no limit");
  arguments.option("--note", "TEXT", given.note, "Keep a line about why this was launched");
  arguments.flag("-n,--dry-run", options.dry_run, "Show the commands; write and run nothing");
  arguments.flag("--json", options.json, "Print the tasks as JSON");
  arguments.flag("-d,--detach", options.detach, "Go on in the background");
  arguments.flag("-q,--quiet", options.quiet, "Tell only of failures and warnings");

  arguments.heading("What the run may use");
  arguments.option("--on", join(place_names(), "|"), given.on, "Where tasks run");
  arguments.option("--workers", "N", given.workers,
                   "At most N long jobs, which take tasks as they have room");
  arguments.option("--per-worker", "cpus=N,...", given.per_worker,
                   "Each one's cpus, gpus, memory, time, and idle time");
  arguments.option("--bundle", "N", given.bundle, "Tasks in each job of a cluster");
  arguments.option("--poll", "TIME", given.poll, "Time between queries to a cluster");
  arguments.flag("--no-container", given.no_container, "Run on the host, whatever 'image' says");
  arguments.option("-j,--jobs", "N", given.jobs, "N tasks at once, whatever the CPU count");
  arguments.option("--cpus", "N", given.cpus, "CPUs (default: all that this process may use)");
  arguments.option("--memory", "SIZE", given.memory, "Memory (default: likewise)");
  arguments.option("--devices", "0,1", given.devices, "GPUs (default: all that are visible)");
  arguments.flag("--share-gpus", given.share_gpus,
                 "Do not wait for other people's processes to leave a GPU");
  arguments.option("--grace", "TIME", given.grace,
                   "Time from TERM to KILL, and for leftovers (default: 5s)");

  add_selection_options(arguments, given.selection);

  for (const Format& format : all_formats()) {
    if (!format.flags.empty()) arguments.heading("Only with " + format.title);
    for (const FormatFlag& flag : format.flags) {
      if (!given.format_flags.contains(flag.flag))
        arguments.repeated(flag.flag, flag.placeholder, given.format_flags[flag.flag], flag.help);
    }
  }

  arguments.heading("Without a campaign file");
  arguments.repeated("--metric", "NAME=REGEX", given.metrics, "A number to read from the output");

  arguments.heading("Only with a command in place of a file, a sweep file or a batch script");
  for (size_t i = 0; i < kSettingFlags.size(); ++i) {
    const SettingFlag& setting = kSettingFlags[i];
    arguments.option(setting.flag, setting.placeholder, given.settings[i], setting.help);
  }
}

template <typename Parse>
auto parse_value(std::string_view flag, const std::string& text, const Parse& parse) {
  try {
    return parse(text);
  } catch (const UsageError& error) {
    throw UsageError(fmt::format("{}: {}", flag, error.what()), error.hint());
  }
}

NodeAllocation own_allocation() {
  for (const Place& place : all_places()) {
    if (auto held = place.own_allocation ? place.own_allocation() : std::nullopt) return *held;
  }
  return {.has_gpus = true};
}

void choose_limits(const Given& given, RunOptions& options) {
  LaunchOptions& launch = options.launch;
  const Defaults& defaults = options.defaults;
  const NodeAllocation& held = launch.places.allocation;
  options.limits = limits_in(given);
  options.chose_limits = given.jobs || given.cpus;
  launch.places.gpus.devices = given.devices;
  launch.places.gpus.ignores_strangers = given.share_gpus;
  if (const Value& limit = given.max_failures)
    launch.max_failures = *limit == "none" ? INT64_MAX : parse_count("--max-failures", *limit, 1);
  Capacity& capacity = launch.capacity = {};
  // -j and --cpus answer the same question, so either of them sets aside both defaults.
  if (given.jobs) capacity.tasks = parse_count("-j", *given.jobs, 1);
  if (given.cpus) capacity.cpus = parse_count("--cpus", *given.cpus, 1);
  if (!given.jobs && !given.cpus) capacity = {.cpus = defaults.cpus, .tasks = defaults.jobs};
  capacity.nodes = held.nodes;
  // The node's other cards are someone else's, even where a site leaves them visible.
  if (!held.has_gpus && !launch.places.gpus.devices) ::setenv("CUDA_VISIBLE_DEVICES", "", 0);
  if (!capacity.tasks && !capacity.cpus) capacity.cpus = held.cpus.value_or(os::usable_cpus());
  capacity.memory =
      given.memory ? parse_value("--memory", *given.memory, parse_bytes) : defaults.memory;
  if (!capacity.memory)
    capacity.memory = std::min(os::usable_memory(), held.memory.value_or(Bytes{INT64_MAX}));
  launch.grace = given.grace ? parse_value("--grace", *given.grace, parse_duration)
                             : defaults.grace.value_or(kDefaultGrace);
}

native::OneLiner one_liner_of(const Given& given, Words command) {
  if (command.empty()) throw UsageError("there is no command after '--'", "try: -- echo {{n}}");
  native::OneLiner line{std::move(command), given.params, given.metrics};
  for (size_t i = 0; i < kSettingFlags.size(); ++i) {
    if (const Value& value = given.settings[i])
      line.settings.emplace_back(kSettingFlags[i].key, *value);
  }
  return line;
}

// Takes the words NAME=VALUE out of `rest`.
Words format_options_of(const Given& given, Words& rest) {
  Words options;
  std::erase_if(rest, [&](const std::string& word) {
    const bool is_definition = word.find('=') != std::string::npos && !os::exists(word);
    if (is_definition) options.push_back("--define=" + word);
    return is_definition;
  });
  for (const auto& [flag, values] : given.format_flags) {
    for (const std::string& value : values) options.push_back(fmt::format("{}={}", flag, value));
  }
  for (size_t i = 0; i < kSettingFlags.size(); ++i) {
    if (const Value& value = given.settings[i])
      options.push_back(fmt::format("{}={}", kSettingFlags[i].flag, *value));
  }
  for (const std::string& metric : given.metrics) options.push_back("--metric=" + metric);
  return options;
}

bool takes_arguments(const std::string& file, Given& given) {
  return format_of_file(file, !given.format_flags[kSbatchFlag].empty()).takes_arguments;
}

// Gives the words that are no options.
Words parse_own_words(Arguments& arguments, const Words& words, Given& given) {
  try {
    return arguments.parse(words);
  } catch (const UsageError& error) {
    const bool is_unknown = std::string_view(error.what()).starts_with("unknown option");
    if (!is_unknown || !takes_arguments(words.front(), given)) throw;
    throw UsageError(
        error.what(),
        "the script's own options go after '--', and sbatch's into --sbatch=OPTIONS; " +
            error.hint());
  }
}

void refuse_repeated_params(const Words& params) {
  std::set<std::string> names;
  for (const std::string& param : params) {
    const std::string name = param.substr(0, param.find('='));
    if (names.insert(name).second) continue;
    throw UsageError(fmt::format("-p gives '{}' twice", name),
                     "list all of its values at once, with commas between them");
  }
}

void choose_clusters(const Given& given, RunOptions& options) {
  LaunchOptions& launch = options.launch;
  launch.uses_containers = !given.no_container;
  launch.places.sites = options.defaults.sites;
  for (const std::string& place : place_names()) {
    SiteSettings& site = launch.places.sites[place];
    if (given.bundle) site.bundle = parse_count("--bundle", *given.bundle, 1);
    if (given.poll) site.poll = parse_value("--poll", *given.poll, parse_poll);
  }
  if (given.workers) {
    options.worker_words.push_back(fmt::format("{}={}", kWorkerCountKey, *given.workers));
    WorkerWishes unused;
    set_worker_wishes(unused, options.worker_words);
  }
  if (given.per_worker) {
    std::ranges::move(parse_value("--per-worker", *given.per_worker, worker_size_words),
                      std::back_inserter(options.worker_words));
  }
  options.chose_bundles = given.bundle.has_value();
  if (given.cpus) options.node_limits.cpus = launch.capacity.cpus;
  if (given.memory) options.node_limits.memory = launch.capacity.memory;
  if (given.jobs) options.jobs = launch.capacity.tasks;
  options.chose_place = given.on.has_value();
  options.limits_here = launch.capacity;
  launch.places.place = given.on ? find_place(parse_choice("--on", *given.on, place_names()))
                                 : options.defaults.place;
  choose_place(chosen_place(launch.places), options);
}

}  // namespace

void choose_place(const Place& place, RunOptions& options) {
  LaunchOptions& launch = options.launch;
  launch.places.place = &place;
  WorkerWishes& wishes = launch.places.sites[place.name].workers;
  wishes = place.is_allocation ? options.node_limits : options.defaults.sites[place.name].workers;
  if (options.chose_bundles) wishes.count = 0;
  launch.places.worker_words = options.worker_words;
  if (!place.is_allocation) set_worker_wishes(wishes, options.worker_words);
  launch.places.submits_ahead = place.is_queue && options.detach && !uses_workers(launch.places);
  launch.capacity = place.is_queue ? Capacity{.tasks = options.jobs} : options.limits_here;
}

void go_on_at(const Place& place, Words earlier_workers, RunOptions& options) {
  Words& words = options.worker_words;
  std::erase_if(earlier_workers, [&](const std::string& earlier) {
    return options.chose_bundles || std::ranges::any_of(words, [&](const std::string& given) {
             return given.starts_with(earlier.substr(0, earlier.find('=') + 1));
           });
  });
  words.insert(words.begin(), earlier_workers.begin(), earlier_workers.end());
  choose_place(place, options);
}

void change_limits(const GivenLimits& limits, RunOptions& options) {
  const Place& place = chosen_place(options.launch.places);
  if (limits.contains("--on") && limits.at("--on") != place.name) {
    throw UsageError(
        fmt::format("the run's tasks go to {}, and --on cannot change that while it has a runner",
                    place.is_allocation ? "an allocation" : place.title),
        "leave --on out, or end the runner first");
  }
  GivenLimits merged = limits;
  // The runner's worker_words have all that it has been told of workers.
  for (const char* flag : {"--workers", "--per-worker"}) options.limits.erase(flag);
  if (limits.contains("--workers")) options.limits.erase("--bundle");
  merged.merge(options.limits);
  const Given given = given_by(merged);
  Words workers = std::exchange(options.worker_words, {});
  choose_limits(given, options);
  choose_clusters(given, options);
  go_on_at(place, std::move(workers), options);
  check_workers(options);
}

void check_workers(const RunOptions& options) {
  const PlaceOptions& places = options.launch.places;
  const Place& place = chosen_place(places);
  WorkerWishes given;
  set_worker_wishes(given, options.worker_words);
  const bool has_size = given.cpus || given.gpus || given.memory || given.time || given.idle;
  if ((given.count > 0 || has_size) && (!place.make_cluster || place.is_allocation)) {
    throw UsageError("workers are jobs of a cluster, and none is chosen",
                     "add --on slurm or its like; an allocation's nodes are filled without that");
  }
  if (has_size && !given.count && !uses_workers(places))
    throw UsageError("--per-worker says nothing of their number", "add --workers N");
  if (options.chose_bundles && uses_workers(places) && !place.is_allocation)
    throw UsageError("--bundle does not go with workers", "they take tasks as they have room");
}

RunOptions parse_run_options(const Words& words) {
  Arguments arguments(
      "run",
      "FILE [ID...] [OPTIONS]\n       muster run SCRIPT [OPTIONS] [--] [ARGUMENT...]\n       "
      "muster run [OPTIONS] -- COMMAND...",
      "Runs a campaign, or resumes it: adopts what is still running, keeps what is done, and runs\n"
      "the rest. A command may use parameters: muster run -p lr=0.1,0.01 -- ./train {{lr}}");
  Given given;
  RunOptions options;
  declare(arguments, given, options);
  const auto dashes = std::ranges::find(words, "--");
  Words& rest = given.selection.ids = parse_own_words(arguments, {words.begin(), dashes}, given);

  refuse_repeated_params(given.params);
  Words for_file;
  const bool has_arguments = !rest.empty() && (rest.size() > 1 || dashes != words.end()) &&
                             takes_arguments(rest.front(), given);
  if (has_arguments) {
    for_file.assign(rest.begin() + 1, rest.end());
    if (dashes != words.end()) for_file.insert(for_file.end(), dashes + 1, words.end());
    rest.resize(1);
  }
  const bool has_command = dashes != words.end() && !has_arguments;
  if (!has_command) options.launch.format_options = format_options_of(given, rest);
  for (const std::string& word : for_file)
    options.launch.format_options.push_back(fmt::format("{}={}", kArgumentOption, word));
  if (has_command) {
    if (!rest.empty() && os::exists(rest.front())) {
      throw UsageError("there is both a campaign file and a command", "give one of them");
    }
    options.one_liner = one_liner_of(given, {dashes + 1, words.end()});
  } else if (rest.empty() || (rest.size() > 1 && !os::exists(rest.front()))) {
    throw UsageError(rest.empty() ? "there is nothing to run"
                                  : fmt::format("there is no file '{}'", rest.front()),
                     "give a campaign file, or a command after '--'");
  } else {
    options.file = rest.front();
    rest.erase(rest.begin());
    options.launch.overrides = given.params;
  }

  if (given.redo) {
    const std::string which = parse_choice("--redo", *given.redo, {"changed", "code", "all"});
    options.launch.redo = which == "all"    ? Redo::kAll
                          : which == "code" ? Redo::kCode
                                            : Redo::kChanged;
  }
  if (options.dir == "") throw UsageError("--dir is empty", "name a folder");
  options.launch.note = given.note.value_or("");
  options.selection = given.selection;
  options.launch.selection = Selection(given.selection);
  options.defaults = read_defaults();
  options.launch.places.allocation = own_allocation();
  choose_limits(given, options);
  choose_clusters(given, options);
  return options;
}

}  // namespace muster::cli
