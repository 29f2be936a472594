#include "formats/htcondor/job_inputs.h"

#include <algorithm>
#include <array>
#include <iterator>

#include "os/file.h"
#include "os/path.h"

namespace muster::htcondor {
namespace {

bool is_interpreter(std::string_view program) {
  constexpr auto kInterpreters = std::to_array<std::string_view>(
      {"python", "pypy", "ipython", "sh", "bash", "dash", "ksh", "zsh", "csh", "tcsh", "Rscript",
       "julia", "perl", "ruby", "node", "lua", "php", "octave"});
  const std::string_view name = os::name_of(program);
  return std::ranges::count(kInterpreters, name.substr(0, name.find_first_of("0123456789"))) > 0;
}

// The first argument of an interpreter that is no option. Another program's may well be its output.
std::string script_of(const Job& job) {
  const auto is_operand = [](const std::string& word) {
    return !word.starts_with('-') && word.find('=') == std::string::npos;
  };
  const auto end = job.arguments.end();
  auto word = std::find_if(job.arguments.begin(), end, is_operand);
  std::string_view program = job.order.executable;
  if (word != end && os::name_of(program) == "env") {
    program = *word;
    word = std::find_if(std::next(word), end, is_operand);
  }
  if (word == end || !is_interpreter(program)) return "";
  // In a scratch folder, a relative path can only lead to one of the listed inputs.
  if (job.order.transfer.is_wanted && !word->starts_with('/')) return "";
  const std::string path = os::join_path(job.order.initial_folder, *word);
  return os::is_regular(path) ? path : "";
}

}  // namespace

std::string JobInputs::own_executable(const Job& job) {
  const JobOrder& order = job.order;
  if (!order.executable.starts_with('/')) {
    const std::string path = os::join_path(order.initial_folder, order.executable);
    return !order.transfer.is_wanted && os::is_regular(path) ? path : "";
  }
  const std::string_view written = job.text_of("executable");
  if (!written.empty() && !written.starts_with('/')) return order.executable;
  const auto [known, is_new] = is_own_.try_emplace(order.executable);
  if (is_new) {
    const std::string folder = os::real_path(os::parent_of(order.executable));
    known->second = os::path_inside(folder, submission_.folder) && os::is_regular(order.executable);
  }
  return known->second ? order.executable : "";
}

std::vector<std::string> JobInputs::of(const Job& job) {
  const JobOrder& order = job.order;
  std::vector<std::string> inputs;
  const auto add = [&](const std::string& written) {
    if (written.empty() || written.find("$$(") != std::string::npos) return;
    std::string path = os::normal_path(written);
    if (!os::path_inside(submission_.run_dir, path)) inputs.push_back(std::move(path));
  };
  add(own_executable(job));
  add(script_of(job));
  add(order.input);
  if (!order.transfer.is_wanted) return inputs;
  for (const std::string& input : order.transfer.inputs) {
    // What also comes back is changed by the job itself.
    const bool comes_back =
        order.transfer.outputs && std::ranges::count(*order.transfer.outputs, input) > 0;
    if (!comes_back) add(local_path(order, input).value_or(""));
  }
  return inputs;
}

}  // namespace muster::htcondor
