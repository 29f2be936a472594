#include "formats/sbatch/batch.h"

#include <algorithm>

#include "base/mistake.h"
#include "base/strings.h"
#include "os/path.h"
#include "places/slurm/sbatch.h"
#include "probe/code/reached_code.h"
#include "text/variable_uses.h"

namespace muster::sbatch {
namespace {

std::vector<std::string> swept_names(const native::OneLiner& line, Diagnostics& diagnostics) {
  std::vector<std::string> names;
  for (const std::string& param : line.params) {
    const size_t equals = param.find('=');
    // A table's variables are named after its columns. The campaign reports a missing '='.
    if (equals == kNowhere || param.substr(equals).starts_with("={csv")) continue;
    const std::string& name = names.emplace_back(param.substr(0, equals));
    const SourceSpan span = span_of_text("<command line>", "-p " + param);
    if (name == kIndexParam || name == "SLURM_ARRAY_TASK_ID") {
      diagnostics.error(span, "-p cannot give the array's indices")
          .hint("write --sbatch=--array=0-9, or choose among them with --where 'index < 3'");
    } else if (name == kArgumentsParam || name.starts_with("SLURM_") ||
               name.starts_with("SBATCH_") || !is_identifier(name)) {
      diagnostics.error(span, "-p cannot give a script the variable '{}'", name)
          .hint("choose a name of your own, of letters, digits and '_'");
    }
  }
  return names;
}

Command command_of(const Batch& batch) {
  Command command{.argv = batch.wishes.arguments,
                  .env = {{"SLURM_SUBMIT_DIR", batch.wishes.submit_dir}},
                  .cwd = batch.folder};
  command.argv.push_back(batch.commands);
  return command;
}

// Limits, queues and the names of logs do not count. Nor does the rest of the array, unless the
// script looks at it, as one does that works out its share of the data.
std::string rule_for(const Batch& batch) {
  const Job& job = batch.job;
  const Options& options = batch.directives.options;
  const std::string home = os::real_path(os::parent_of(batch.script.name()));
  std::vector<std::string> parts = {
      fmt::format("{} {} {} {}", job.nodes, job.tasks.value_or(1), job.gpus, job.exports.takes_all),
      os::relative_path(batch.wishes.submit_dir, home), options.text_of("input"),
      join(job.exports.items, ",")};
  for (const Option& option : options.all()) {
    if (!option.is_known || option.name == "container" || option.name == "export-file")
      parts.push_back(option.name + "=" + option.text());
  }
  for (const Variables& some : {array_variables(job), resource_variables(job, options)}) {
    for (const auto& [name, value] : some) {
      const bool may_matter = name.starts_with("SLURM_ARRAY_") || name == "SLURM_JOB_NAME" ||
                              name.find("CPUS") != kNowhere;
      if (may_matter && batch.mentions(name)) parts.push_back(fmt::format("{}={}", name, value));
    }
  }
  std::sort(parts.begin() + 4, parts.end());
  return join(parts, "\n");
}

// Takes Muster's flags for what sbatch has options for out of `settings`.
void take_allowances(Variables& settings, Options& options, std::optional<Duration>& time) {
  std::erase_if(settings, [&](const auto& setting) {
    const std::string& value = setting.second;
    const SourceSpan span = span_of_text("<command line>", value);
    return located_at(span, [&] {
      if (setting.first == "time") {
        time = parse_duration(value);
        options.set({"time", slurm::format_time(*time), span});
      } else if (setting.first == "cpus") {
        for (const char* other : {"cpus-per-gpu", "mincpus"}) options.erase(other);
        options.set({"cpus-per-task", value, span});
      } else if (setting.first == "memory") {
        for (const char* other : {"mem-per-cpu", "mem-per-gpu"}) options.erase(other);
        options.set({"mem", fmt::format("{}M", parse_bytes(value).mebibytes()), span});
      } else {
        return false;
      }
      return true;
    });
  });
}

}  // namespace

Batch::Batch(Script its_script, Wishes its_wishes, Diagnostics& diagnostics)
    : script(std::move(its_script)),
      wishes(std::move(its_wishes)),
      directives(read_directives(script, wishes.invocation, diagnostics)),
      swept(swept_names(wishes.line, diagnostics)),
      folder(os::real_path(os::join_path(wishes.submit_dir, directives.options.text_of("chdir")))),
      commands(script.commands()) {
  sources_ = code_reached_by(command_of(*this));
  attempt(diagnostics, [&] {
    job = job_from(directives.options, script.name());
    rule = rule_for(*this);
    std::optional<Duration> time;
    take_allowances(wishes.line.settings, directives.options, time);
    job = job_from(directives.options, script.name());
    if (time > Duration() && wishes.site != Site::kOwnJob) job.time_limit = time;
  });
  diagnostics.throw_if_errors();
}

bool Batch::mentions(std::string_view word) const {
  return find_word(commands, word) != kNowhere || find_word(sources_, word) != kNowhere;
}

bool Batch::reads(std::string_view variable) const {
  return reads_variable(commands, variable) || reads_variable(sources_, variable);
}

size_t find_word(std::string_view text, std::string_view word, size_t from) {
  for (size_t at = from; (at = text.find(word, at)) != kNowhere; ++at) {
    const size_t end = at + word.size();
    if ((at == 0 || !is_word_character(text[at - 1])) &&
        (end == text.size() || !is_word_character(text[end])))
      return at;
  }
  return kNowhere;
}

}  // namespace muster::sbatch
