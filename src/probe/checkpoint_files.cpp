#include "probe/checkpoint_files.h"

#include <fcntl.h>

#include <algorithm>

#include "base/digest.h"
#include "os/file.h"
#include "os/glob.h"
#include "os/path.h"
#include "os/writers.h"

namespace muster {

std::optional<CheckpointFiles> CheckpointFiles::at(const std::string& path) {
  const auto status = os::status_of(path);
  if (!status || !(status->is_folder || status->is_regular)) return std::nullopt;
  if (!status->is_folder) {
    const FileStamp stamp{status->size, status->modified_ns};
    return CheckpointFiles{.files = {path}, .largest = path, .stamp = stamp, .whole = stamp};
  }
  CheckpointFiles found{.is_folder = true, .whole = {.modified_ns = status->modified_ns}};
  for (const std::string& name : os::files_under(path)) {
    const std::string& file = found.files.emplace_back(os::join_path(path, name));
    const auto part = os::status_of(file).value_or(os::FileStatus());
    found.parts[name] = {part.size, part.modified_ns};
    found.whole = {found.whole.size + part.size,
                   std::max(found.whole.modified_ns, part.modified_ns)};
    if (!found.largest.empty() && part.size <= found.stamp.size) continue;
    found.largest = file;
    found.stamp = {part.size, part.modified_ns};
  }
  return found;
}

bool is_intact(const std::string& path, const FileStamp& stamp) {
  const auto found = CheckpointFiles::at(path);
  // A follower may be writing its results into the folder, so only the largest file is checked.
  return found && found->stamp == stamp && !os::is_being_written({&found->largest, 1});
}

uint64_t sample_checkpoint(const std::string& path) {
  constexpr int64_t kPiece = 64 << 10;
  const auto found = CheckpointFiles::at(path).value_or(CheckpointFiles());
  const os::Fd file = os::try_open(found.largest, O_RDONLY | O_NONBLOCK);
  const int64_t last = std::max<int64_t>(found.stamp.size - kPiece, 0);
  Digester digester;
  for (const int64_t offset : {int64_t{0}, last / 2, last}) {
    digester.add(os::read_at(file.get(), offset, std::min(kPiece, found.stamp.size)));
  }
  return digester.value();
}

bool has_content_of(const std::string& path, const CheckpointRecord& record) {
  const auto found = CheckpointFiles::at(path);
  return found && found->stamp.size == record.stamp.size &&
         sample_checkpoint(path) == record.sample;
}

void keep_checkpoint(const std::string& from, const FileStamp& stamp, const std::string& to) {
  const auto found = CheckpointFiles::at(from);
  if (!found) return;
  const std::string draft = to + ".tmp";
  os::remove_tree(draft);
  if (found->is_folder) os::make_folders(draft);
  bool is_whole = found->stamp == stamp;
  for (const std::string& file : found->files) {
    const std::string copy = draft + file.substr(from.size());
    const auto status = os::status_of(file);
    is_whole = is_whole && status && os::copy_file(file, copy);
    if (is_whole) os::set_modified(copy, status->modified_ns);
  }
  // A checkpoint that was deleted meanwhile has still been read to its end.
  const auto after = CheckpointFiles::at(from);
  if (is_whole && (!after || (after->parts == found->parts && is_intact(from, stamp)))) {
    os::remove_tree(to);
    os::rename_path(draft, to);
  }
  os::remove_tree(draft);
}

}  // namespace muster
