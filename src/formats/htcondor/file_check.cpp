#include "formats/htcondor/file_check.h"

#include <unistd.h>

#include "os/file.h"
#include "os/path.h"
#include "os/process.h"

namespace muster::htcondor {

bool FileCheck::is_missing(const std::string& path) {
  if (path.find("$$(") != std::string::npos || !seen_.insert(path).second || os::exists(path))
    return false;
  missing_.insert(os::normal_path(path));
  return true;
}

void FileCheck::check(const Job& job, const Lacks& lacks) {
  const JobOrder& order = job.order;
  if (is_missing(order.initial_folder)) {
    lacks
        .add(job.span_of("initialdir"),
             fmt::format("the folder '{}' does not exist", os::short_path(order.initial_folder)))
        .hint("make it, or name another with --append initialdir=FOLDER");
    return;
  }
  check_executable(job, lacks);
  check_inputs(job, lacks);
  for (const auto& [command, path] :
       {std::pair("output", &order.output), {"error", &order.error}, {"log", &order.log}}) {
    const std::string folder = os::parent_of(*path);
    if (path->empty() || !is_missing(folder)) continue;
    lacks.diagnostics
        .warning(job.span_of(command), "the folder '{}' does not exist yet", os::short_path(folder))
        .hint("Muster makes it; HTCondor by itself would not");
  }
}

void FileCheck::check_executable(const Job& job, const Lacks& lacks) {
  const JobOrder& order = job.order;
  const bool is_here =
      order.transfer.takes_executable ||
      (place_ == Destination::kHere && !(job.is_executable_in_image && uses_containers_));
  // An executable that stays where it is may be on the PATH, or be among the inputs.
  if (!is_here || (!order.executable.starts_with('/') && order.transfer.is_wanted)) return;
  const std::string path = os::join_path(order.initial_folder, order.executable);
  if (seen_.contains(path)) return;
  if (is_missing(path) &&
      !os::find_program(order.executable, os::search_path(), order.initial_folder)) {
    lacks
        .add(job.span_of("executable"),
             fmt::format("the executable '{}' does not exist", os::short_path(path)))
        .hint("HTCondor does not search the PATH for it; --append executable=PATH names another");
  } else if (const bool is_copied = order.transfer.is_wanted && order.transfer.takes_executable;
             os::is_folder(path) ||
             (!is_copied && os::exists(path) && ::access(path.c_str(), X_OK) != 0)) {
    lacks
        .add(job.span_of("executable"), fmt::format("'{}' is not executable", os::short_path(path)))
        .hint("use 'chmod +x' on it");
  }
}

void FileCheck::check_inputs(const Job& job, const Lacks& lacks) {
  const JobOrder& order = job.order;
  const auto report = [&](const SourceSpan& span, const std::string& path) {
    lacks.add(span, fmt::format("the input '{}' does not exist", os::short_path(path)))
        .hint(fmt::format("a relative path starts from {}", order.initial_folder));
  };
  if (!order.input.empty() && is_missing(order.input)) report(job.span_of("input"), order.input);
  if (!order.transfer.is_wanted) return;
  for (const std::string& input : order.transfer.inputs) {
    const auto span = [&] {
      return job.span_of("transfer_input_files").narrowed(input, 0, input.size());
    };
    if (place_ == Destination::kPool && is_url(input)) continue;  // The pool fetches it.
    if (const auto path = local_path(order, input)) {
      if (is_missing(*path)) report(span(), *path);
    } else if (!can_download(input) && seen_.insert(input).second) {
      lacks.add(span(), fmt::format("Muster cannot fetch '{}'", input))
          .hint("it takes file://, http://, https:// and ftp://; list a copy instead");
    }
  }
}

}  // namespace muster::htcondor
