#include "formats/htcondor/job/sandbox.h"

#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstdio>
#include <cstring>

#include <fmt/core.h>

#include "base/strings.h"
#include "formats/htcondor/job/hold.h"
#include "os/call.h"
#include "os/folder_entries.h"
#include "os/glob.h"
#include "os/path.h"
#include "os/process.h"

namespace muster::htcondor {
namespace {

constexpr Duration kLongestDownload = std::chrono::hours(24);

using Code = Hold::Code;

std::string checkpoint_in(const std::string& task_folder) { return task_folder + "/checkpoint"; }

void remove_empty_folders(const std::string& path) {
  if (os::is_symlink(path)) return;
  for (const std::string& name : os::list_folder(path))
    remove_empty_folders(os::join_path(path, name));
  ::rmdir(path.c_str());
}

enum class Carry { kCopy, kMove };

// Copies or moves `from`, merging folders. Skips links to folders, and runs, which may hold `to`.
void carry(const std::string& from, const std::string& to, Carry how) {
  if (!os::is_folder(from)) {
    os::make_folders(os::parent_of(to));
    const bool may_rename = how == Carry::kMove && !os::is_symlink(from) &&
                            (!os::exists(to) || os::status_of(to)->is_regular);
    if (may_rename && std::rename(from.c_str(), to.c_str()) == 0) return;
    if (to == "/dev/null" || os::copy_file(from, to)) return;
    os::throw_errno("read", from);
  }
  os::make_folders(to);
  for (const std::string& name : os::list_whole_folder(from)) {
    const std::string inner = os::join_path(from, name);
    const auto status = os::status_of(inner);
    const bool is_plain_folder = status && status->is_folder && !os::is_symlink(inner) &&
                                 !os::exists(inner + "/.muster/format") && inner != to;
    if (is_plain_folder || (status && status->is_regular))
      carry(inner, os::join_path(to, name), how);
  }
}

void holding_on_failure(Code code, std::string_view what, const auto& work) {
  try {
    work();
  } catch (const Hold&) {
    throw;
  } catch (const Error& error) {
    throw Hold(code, fmt::format("{}: {}", what, error.what()), errno);
  }
}

}  // namespace

Sandbox::Sandbox(const JobOrder& order, std::string task_folder)
    : order_(order), task_folder_(std::move(task_folder)), scratch_(scratch_folder(task_folder_)) {}

Sandbox::~Sandbox() {
  for (const auto& [path, status] : brought_) {
    if (is_as_it_came(path)) os::remove_file(os::join_path(scratch_, path));
  }
  remove_empty_folders(scratch_);
}

void Sandbox::enter() {
  holding_on_failure(Code::kInputTransfer, "its inputs cannot be transferred", [&] {
    if (!os::list_folder(scratch_, 1).empty()) {
      int number = 1;
      while (os::exists(fmt::format("{}.{}", scratch_, number))) ++number;
      os::rename_path(scratch_, fmt::format("{}.{}", scratch_, number));
    }
    os::make_folders(scratch_);
    std::string ad;
    for (const auto& [name, expression] : order_.ad.attributes())
      ad += fmt::format("{} = {}\n", name, expression->text());
    os::write_file(os::join_path(scratch_, kJobAdFile), ad);

    const Transfer& transfer = order_.transfer;
    if (transfer.is_wanted) {
      for (size_t i = 0; i < transfer.inputs.size(); ++i) {
        bring(transfer.inputs[i], order_.is_remote ? order_.sources.at(i) : transfer.inputs[i]);
      }
      if (!order_.input.empty()) bring(order_.input, order_.input);
      if (transfer.takes_executable) {
        bring(order_.executable, order_.executable);
        ::chmod(program_path().c_str(), 0755);
      }
    }
    for (const std::string& path : os::files_under(scratch_)) {
      brought_[path] = os::status_of(os::join_path(scratch_, path)).value_or(os::FileStatus());
    }
    if (transfer.is_wanted && os::exists(checkpoint_in(task_folder_)))
      carry(checkpoint_in(task_folder_), scratch_, Carry::kCopy);
  });
  const std::string& folder = order_.transfer.is_wanted ? scratch_ : order_.initial_folder;
  if (::chdir(folder.c_str()) != 0) {
    throw Hold(Code::kBadFolder, fmt::format("cannot enter '{}': {}", folder, std::strerror(errno)),
               errno);
  }
}

std::string Sandbox::program_path() const {
  const std::string& executable = order_.executable;
  if (order_.transfer.is_wanted && order_.transfer.takes_executable)
    return os::join_path(scratch_, os::name_of(executable));
  for (const std::string& folder : {scratch_, order_.initial_folder}) {
    if (std::string path = os::join_path(folder, executable); os::exists(path)) return path;
  }
  return os::find_program(executable, os::search_path(), order_.initial_folder)
      .value_or(executable);
}

// Empty for a folder whose contents are meant, as in "data/".
std::string Sandbox::name_at_other_end(const std::string& path) const {
  std::string normal = os::normal_path(path);
  const bool stays_inside = !path.starts_with('/') && !normal.starts_with("..") && !is_url(path);
  if (order_.transfer.keeps_paths && stays_inside) return normal;
  return path.ends_with('/') || normal.ends_with("..") ? "" : std::string(os::name_of(normal));
}

void Sandbox::bring(const std::string& input, const std::string& source) {
  const std::string name =
      name_at_other_end(is_url(input) ? input.substr(0, input.find('?')) : input);
  const std::string to = os::normal_path(os::join_path(scratch_, name));
  if (order_.is_remote && is_url(source)) {
    // HTCondor has fetched it into a scratch folder of its own.
    const std::string folder = os::parent_of(os::variable("_CONDOR_MACHINE_AD").value_or(""));
    carry(os::join_path(folder, name), to, Carry::kMove);
  } else if (const auto from = local_path(order_, source)) {
    carry(os::normal_path(*from), to, Carry::kCopy);
  } else if (!can_download(source) ||
             !os::call({{"curl", "--fail", "--location", "--globoff", "--connect-timeout", "60",
                         "--speed-time", "300", "--output", to, source},
                        kLongestDownload})
                  .is_ok()) {
    throw Hold(Code::kInputTransfer, fmt::format("curl cannot fetch the input '{}'", source));
  }
}

bool Sandbox::is_as_it_came(const std::string& path) const {
  const auto found = brought_.find(path);
  return found != brought_.end() && os::status_of(os::join_path(scratch_, path)) == found->second;
}

// The regular files at the top of the scratch folder that the job has made or changed.
std::vector<std::string> Sandbox::new_files() const {
  std::vector<std::string> names = os::list_whole_folder(scratch_);
  std::erase_if(names, [&](const std::string& name) {
    return is_as_it_came(name) || !os::is_regular(os::join_path(scratch_, name));
  });
  return names;
}

void Sandbox::save_checkpoint() const {
  const Transfer& transfer = order_.transfer;
  if (!transfer.is_wanted) return;
  holding_on_failure(Code::kCheckpoint, "its checkpoint cannot be saved", [&] {
    const std::string saved = checkpoint_in(task_folder_);
    const std::string draft = saved + ".new";
    os::remove_tree(draft);
    os::make_folders(draft);
    const bool is_listed = !transfer.checkpoints.empty();
    for (const std::string& path :
         is_listed ? transfer.checkpoints : transfer.outputs.value_or(new_files())) {
      const std::string from = os::normal_path(os::join_path(scratch_, path));
      const auto inside = os::path_inside(from, scratch_);
      if (inside && (is_listed || os::exists(from)))
        carry(from, os::join_path(draft, *inside), Carry::kCopy);
    }
    os::remove_tree(saved);
    os::rename_path(draft, saved);
  });
}

void Sandbox::send(const std::string& output) const {
  const Variables& remaps = order_.transfer.remaps;
  std::string place = name_at_other_end(output);
  const auto remap = std::ranges::find_if(
      remaps, [&](const auto& entry) { return entry.first == place || entry.first == output; });
  if (remap != remaps.end())
    place = remap->second.ends_with('/') ? remap->second + place : remap->second;
  const auto to = local_path(order_, place);
  if (!to) throw Error(fmt::format("Muster cannot upload to '{}'", place));
  const std::string from = os::normal_path(os::join_path(scratch_, output));
  carry(
      from, os::normal_path(*to),
      os::path_inside(os::real_path(from), os::real_path(scratch_)) ? Carry::kMove : Carry::kCopy);
}

void Sandbox::send_outputs() const {
  if (!order_.transfer.is_wanted) return;
  holding_on_failure(Code::kOutputTransfer, "its outputs cannot be transferred", [&] {
    os::remove_file(os::join_path(scratch_, kJobAdFile));
    std::vector<std::string> outputs = order_.transfer.outputs.value_or(new_files());
    const auto absent = std::stable_partition(
        outputs.begin(), outputs.end(),
        [&](const std::string& output) { return os::exists(os::join_path(scratch_, output)); });
    for (auto output = outputs.begin(); output != absent && !order_.is_remote; ++output) {
      // An output may have been moved already, with its folder.
      if (os::exists(os::join_path(scratch_, *output))) send(*output);
    }
    if (absent == outputs.end()) return;
    throw Hold(Code::kOutputTransfer,
               fmt::format("it did not make '{}', which transfer_output_files names",
                           join({absent, outputs.end()}, "', '")),
               ENOENT);
  });
}

void Sandbox::send_what_is_there() const {
  for (const std::string& output : order_.transfer.outputs.value_or(new_files())) {
    if (os::exists(os::join_path(scratch_, output))) send(output);
  }
}

void drop_checkpoint(const std::string& task_folder) {
  os::remove_tree(checkpoint_in(task_folder));
}

}  // namespace muster::htcondor
