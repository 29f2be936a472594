#include "formats/htcondor/job.h"

#include <algorithm>

#include "base/mistake.h"
#include "base/strings.h"
#include "formats/htcondor/classad/evaluator.h"
#include "formats/htcondor/quoting.h"
#include "os/path.h"

namespace muster::htcondor {
namespace {

using classad::is_same_name;

// A command's first name wins over its second, which is then only a macro.
bool is_overruled(const Macro& macro, const std::vector<const Macro*>& all) {
  if (macro.keyword == nullptr || is_same_name(macro.name, macro.keyword->name)) return false;
  return std::ranges::any_of(
      all, [&](const Macro* other) { return other != &macro && other->keyword == macro.keyword; });
}

// Gives the default of its result if the command is absent.
template <typename Read>
auto read_setting(const Job& job, std::string_view command, const Read& read) {
  const Setting* setting = job.find(command);
  try {
    return setting != nullptr ? read(setting->text) : decltype(read(setting->text))();
  } catch (const UsageError& error) {
    throw Mistake(setting->span(), fmt::format("'{}': {}", setting->macro->name, error.what()),
                  error.hint());
  }
}

std::optional<bool> flag_of(const Job& job, std::string_view command) {
  return read_setting(job, command, [](const std::string& text) {
    std::optional<bool> truth = parse_boolean(text);
    if (!truth) truth = classad::evaluate_text(text).truth();
    if (!truth) throw UsageError(fmt::format("'{}' is neither true nor false", text));
    return truth;
  });
}

// In lower case, or empty if the command is absent.
std::string choice_of(const Job& job, std::string_view command,
                      std::initializer_list<std::string_view> choices) {
  return read_setting(job, command, [&](const std::string& text) {
    std::string choice = to_lower(without_quotes(text));
    if (std::ranges::count(choices, choice) > 0) return choice;
    throw UsageError(fmt::format("'{}' is not one of its choices", text),
                     suggest(choice, {choices.begin(), choices.end()}));
  });
}

std::vector<std::string> paths_in(const std::string& text) {
  return split_at_any(without_quotes(text), ",\n");
}

// "a = b; c = d", where a backslash makes the next character an ordinary one.
Variables remaps_in(const std::string& text) {
  std::string marked;
  const std::string_view inside = without_quotes(text);
  for (size_t at = 0; at < inside.size(); ++at) {
    const char c = inside[at];
    const bool is_first_equals =
        c == '=' && marked.find('\1', marked.rfind('\n') + 1) == std::string::npos;
    marked += c == '\\' && at + 1 < inside.size() ? inside[++at]
              : c == ';'                          ? '\n'
              : is_first_equals                   ? '\1'
                                                  : c;
  }
  Variables remaps;
  for (const std::string& entry : split_at_any(marked, "\n")) {
    const std::vector<std::string> sides = split_at_any(entry, "\1");
    if (sides.size() != 2)
      throw UsageError("an entry is not of the form NAME = PLACE",
                       R"(write "model.pt = out/a.pt; log.txt = out/a.txt")");
    remaps.emplace_back(sides[0], sides[1]);
  }
  return remaps;
}

void read_image(Job& job) {
  const std::string universe = choice_of(
      job, "universe",
      {"vanilla", "docker", "container", "local", "scheduler", "parallel", "java", "grid", "vm"});
  if (universe == "parallel" || universe == "java" || universe == "grid" || universe == "vm") {
    throw Mistake(job.span_of("universe"),
                  fmt::format("Muster cannot run jobs of the {} universe", universe),
                  "it runs those of the vanilla, docker, container, local and scheduler universes");
  }
  job.image = without_quotes(job.text_of("docker_image"));
  if (const std::string_view image = without_quotes(job.text_of("container_image"));
      !image.empty()) {
    job.image = is_url(image) ? std::string(image)
                              : os::normal_path(os::join_path(job.order.initial_folder, image));
  }
  if (job.image.empty() && (universe == "docker" || universe == "container")) {
    throw Mistake(job.span_of("universe"), fmt::format("the {} universe needs an image", universe),
                  fmt::format("set '{}_image'", universe));
  }
}

void read_executable(Job& job, const Batch& batch, const Submission& submission) {
  const std::string_view written = job.text_of("executable");
  if (written.empty()) {
    if (job.image.empty() || job.arguments.empty()) {
      throw Mistake(batch.span, "these jobs have no 'executable'",
                    job.image.empty() ? "set it before this line"
                                      : "Muster does not run an image's own command; name it");
    }
    job.order.executable = job.arguments.front();
    job.arguments.erase(job.arguments.begin());
    job.is_executable_in_image = true;
    return;
  }
  const bool travels =
      flag_of(job, "transfer_executable").value_or(job.image.empty() || !written.starts_with('/'));
  job.order.executable = travels ? os::join_path(submission.folder, written) : std::string(written);
  job.order.transfer.takes_executable = travels;
  job.is_executable_in_image = !travels && !job.image.empty();
}

void read_transfer(Job& job) {
  Transfer& transfer = job.order.transfer;
  transfer.inputs = read_setting(job, "transfer_input_files", paths_in);
  if (job.find("transfer_output_files") != nullptr)
    transfer.outputs = read_setting(job, "transfer_output_files", paths_in);
  transfer.checkpoints = read_setting(job, "transfer_checkpoint_files", paths_in);
  transfer.remaps = read_setting(job, "transfer_output_remaps", remaps_in);
  transfer.keeps_paths = flag_of(job, "preserve_relative_paths").value_or(false);
  const std::string when = choice_of(job, "when_to_transfer_output",
                                     {"on_exit", "on_exit_or_evict", "on_success", "never"});
  transfer.survives_eviction = when == "on_exit_or_evict";
  transfer.only_on_success = when == "on_success";

  const std::string should =
      choice_of(job, "should_transfer_files", {"yes", "no", "if_needed", "true", "false"});
  const bool is_off = parse_boolean(should) == false;
  const bool names_files =
      !transfer.inputs.empty() || (transfer.outputs && !transfer.outputs->empty());
  if (is_off && names_files) {
    throw Mistake(job.span_of("should_transfer_files"),
                  "files are listed for transfer, but this turns it off",
                  "write YES, or remove the lists");
  }
  const std::string universe = to_lower(job.text_of("universe"));
  job.may_transfer = !is_off && universe != "local" && universe != "scheduler";
  transfer.is_wanted = job.may_transfer && (parse_boolean(should) == true || names_files ||
                                            !transfer.remaps.empty() || transfer.survives_eviction);
}

std::vector<std::string> inherited_in(const std::string& text) {
  const auto all = parse_boolean(text);
  return split_at_any(!all ? without_quotes(text) : *all ? "*" : "", ", \t;");
}

}  // namespace

const Setting* Job::find(std::string_view command) const {
  for (const Setting& setting : settings) {
    const Keyword* keyword = setting.macro->keyword;
    if (keyword != nullptr && keyword->name == command) return &setting;
  }
  return nullptr;
}

const Setting* Job::find_attribute(std::string_view name) const {
  for (const Setting& setting : settings) {
    if (!setting.text.empty() && is_same_name(attribute_in(setting.macro->name), name))
      return &setting;
  }
  return nullptr;
}

std::string_view Job::text_of(std::string_view command) const {
  const Setting* setting = find(command);
  return setting != nullptr ? std::string_view(setting->text) : "";
}

SourceSpan Job::span_of(std::string_view command) const {
  const Setting* setting = find(command);
  return setting != nullptr ? setting->span() : SourceSpan();
}

void take_after(const Job& first, Job& job, const SourceSpan& span, Diagnostics& diagnostics) {
  const auto warn = [&](std::string_view what) {
    diagnostics
        .warning(span, "as in HTCondor, job {} takes {} from the first job", job.order.id.process,
                 what)
        .hint(R"(to prevent that, give it arguments = "", or the variable an empty value)");
  };
  if (job.find("arguments") == nullptr && !first.arguments.empty()) {
    job.arguments = first.arguments;
    warn("its arguments");
  }
  for (const auto& variable : first.environment) {
    if (std::ranges::count(job.environment, variable.first, &Variables::value_type::first) > 0)
      continue;
    job.environment.push_back(variable);
    warn(fmt::format("the variable {}", variable.first));
  }
}

Job make_job(const SubmitFile& file, const Batch& batch, const Position& position,
             const Submission& submission, Diagnostics& diagnostics) {
  Job job;
  Expander expander(file.macros, batch.moment, submission, position, diagnostics);
  const std::vector<const Macro*> macros = file.macros.settings(batch.moment);
  job.settings.reserve(macros.size());
  for (const Macro* macro : macros) {
    if (is_overruled(*macro, macros)) continue;
    std::string text = expander.expand(*macro);
    if (trim(text).size() != text.size()) text = std::string(trim(text));
    if (!text.empty() || !attribute_in(macro->name).empty())
      job.settings.push_back({macro, std::move(text)});
  }

  JobOrder& order = job.order;
  order.id = {submission.cluster + position.cluster, position.process};
  const std::string_view folder = job.text_of("initialdir");
  order.initial_folder = folder.empty() ? submission.folder
                                        : os::normal_path(os::join_path(submission.folder, folder));
  for (const auto& [command, path] : {std::pair("input", &order.input),
                                      {"output", &order.output},
                                      {"error", &order.error},
                                      {"log", &order.log}}) {
    const std::string_view written = job.text_of(command);
    if (!written.empty() && written != "/dev/null")
      *path = os::join_path(order.initial_folder, written);
  }
  job.arguments = read_setting(job, "arguments", split_arguments);
  job.environment = read_setting(job, "environment", split_environment);
  order.inherited = read_setting(job, "getenv", inherited_in);
  read_image(job);
  read_executable(job, batch, submission);
  read_transfer(job);
  return job;
}

}  // namespace muster::htcondor
