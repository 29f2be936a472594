#include <algorithm>
#include <array>

#include <fmt/core.h>

#include "base/digest.h"
#include "base/errors.h"
#include "base/strings.h"
#include "os/events.h"
#include "os/path.h"
#include "os/process.h"
#include "probe/provenance/facts.h"
#include "probe/provenance/record.h"
#include "probe/provenance/repository.h"
#include "probe/provenance/secrets.h"
#include "text/shell.h"

namespace muster {
namespace {

constexpr size_t kLargestCopy = 8 << 20;
constexpr size_t kMostUntracked = 30;

// Only these variables are recorded, since no rule can tell every secret by its name.
constexpr std::array<std::string_view, 8> kVariables = {
    "PATH",        "LD_LIBRARY_PATH", "LD_PRELOAD",   "PYTHONPATH",
    "VIRTUAL_ENV", "PYTHONHASHSEED",  "CONDA_PREFIX", "NVIDIA_TF32_OVERRIDE"};
constexpr std::array<std::string_view, 18> kVariablePrefixes = {
    "CUBLAS_",   "CUDA_",    "CUDNN_",     "GOMP_",  "I_MPI_", "JAX_",
    "KMP_",      "MKL_",     "MPICH_",     "NCCL_",  "OMP_",   "OMPI_MCA_",
    "OPENBLAS_", "PYTORCH_", "TF_ENABLE_", "TORCH_", "UCX_",   "XLA_"};

bool shapes_results(std::string_view name) {
  const auto starts_it = [&](std::string_view prefix) { return name.starts_with(prefix); };
  return std::ranges::count(kVariables, name) > 0 ||
         (std::ranges::any_of(kVariablePrefixes, starts_it) && !is_secret_name(name));
}

void add_environment(Facts& facts) {
  facts.add("modules", replace_all(os::variable("LOADEDMODULES").value_or(""), ":", " "));
  std::vector<std::string> entries = os::environment();
  std::ranges::sort(entries);
  for (const std::string& entry : entries) {
    const std::string name = entry.substr(0, entry.find('='));
    if (name == entry || !shapes_results(name)) continue;
    facts.add("env." + name, without_secrets(entry.substr(name.size() + 1)));
  }
}

std::string note_to_keep(const std::string& note) {
  std::string line = command_without_secrets(text_without_keys(note));
  std::ranges::replace_if(
      line, [](char c) { return is_one_of(c, "\n\r\t"); }, ' ');
  return std::string(trim(line));
}

std::string command_to_keep(std::vector<std::string> words, const std::string& note) {
  for (std::string& text : words) {
    if (!note.empty() && (text == note || text == "--note=" + note))
      text.replace(text.size() - note.size(), note.size(), note_to_keep(note));
    text = shell_quote(without_secrets(std::move(text)));
  }
  return command_without_secrets(join(words, " "));
}

// Stores `content`, and gives the file's name. Launches with the same content share one file.
std::string keep(const std::string& run_dir, std::string_view name, const std::string& content) {
  std::string file = fmt::format("{:08x}-{}", digest(content) >> 32, name);
  const std::string path = os::join_path(provenance_folder(run_dir), file);
  os::make_folders(provenance_folder(run_dir));
  if (!os::exists(path)) os::replace_file(path, content);
  return file;
}

std::string untracked_files(const std::string& root, const std::string& run_dir) {
  const std::string listing = git_output(root, {"ls-files", "-z", "--others", "--exclude-standard",
                                                "--directory", "--no-empty-directory"});
  std::vector<std::string> names;
  for (const std::string_view name : split(listing, '\0')) {
    const bool holds_run =
        os::path_inside(run_dir, os::normal_path(os::join_path(root, name))).has_value();
    if (!name.empty() && !holds_run) names.emplace_back(name);
  }
  if (names.size() > kMostUntracked) {
    names[kMostUntracked] = fmt::format("and {} more", names.size() - kMostUntracked);
    names.resize(kMostUntracked + 1);
  }
  return join(names, ", ");
}

void add_repository(Facts& facts, const std::string& run_dir, const std::string& home) {
  const std::string root = repository_of(home);
  if (root.empty()) return;
  const std::string commit = git_output(root, {"rev-parse", "--verify", "--quiet", "HEAD"});
  const std::string patch = uncommitted_patch(root, kLargestCopy);
  if (has_git_hung()) return;  // A commit without its patch would pass for a clean checkout.
  facts.add("git_commit", commit);
  facts.add("git_branch", git_output(root, {"symbolic-ref", "--short", "--quiet", "HEAD"}));
  facts.add("git_remote", without_secrets(git_output(root, {"config", "remote.origin.url"})));
  facts.add("git_untracked", untracked_files(root, run_dir));
  if (!patch.empty()) facts.add("git_diff", keep(run_dir, "uncommitted.patch", patch));
}

}  // namespace

void record_launch(const std::string& run_dir, const std::string& home,
                   const std::vector<std::string>& definition, const std::string& note,
                   const std::vector<std::string>& command_line) {
  try {
    Facts facts{os::wall_clock()};
    facts.add("launch",
              command_to_keep(command_line.empty() ? own_command_line() : command_line, note));
    facts.add("note", note_to_keep(note));
    facts.add("user", os::user_name());
    add_repository(facts, run_dir, home);
    add_environment(facts);
    std::vector<std::string> copies;
    for (const std::string& path : definition) {
      const auto content = os::read_file(path, kLargestCopy + 1);
      if (!content || content->size() > kLargestCopy) continue;
      copies.push_back(keep(run_dir, os::name_of(path), text_without_keys(*content)));
    }
    facts.add("definition", join(copies, ", "));
    append_facts(launches_file(run_dir), facts);
  } catch (const Error&) {
    // The results matter more than the notes on them.
  }
}

std::vector<std::string> own_command_line() {
  const std::string packed = os::read_file("/proc/self/cmdline").value_or("");
  const std::vector<std::string_view> words = split(packed, '\0');
  return {words.begin(), words.end() - 1};
}

std::string latest_note(const std::string& run_dir) {
  std::string latest;
  for (const Facts& launch : read_facts(launches_file(run_dir))) {
    if (std::string note = launch.find("note"); !note.empty()) latest = std::move(note);
  }
  return latest;
}

}  // namespace muster
