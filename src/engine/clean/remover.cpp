#include "engine/clean/remover.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstring>

#include "base/strings.h"
#include "os/events.h"
#include "os/filesystem.h"
#include "os/path.h"
#include "os/process.h"
#include "store/cleaned.h"
#include "store/run_lock.h"

namespace muster {
namespace {

// Tries `change` again with the right to write to `folder`, if it has failed for the lack of that.
bool change_folder(const os::Fd& folder, const std::function<bool()>& change) {
  if (change()) return true;
  struct stat status {};
  if (errno != EACCES || ::fstat(folder.get(), &status) != 0) return false;
  const bool has_worked = ::fchmod(folder.get(), status.st_mode | S_IRWXU) == 0 && change();
  const int error = errno;
  ::fchmod(folder.get(), status.st_mode);
  errno = error;
  return has_worked;
}

os::Fd create_in(const os::Fd& folder, const std::string& name) {
  os::Fd file;
  change_folder(folder, [&] {
    file =
        os::Fd(::openat(folder.get(), name.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666));
    return static_cast<bool>(file);
  });
  return file;
}

bool unlink_in(const os::Fd& folder, const std::string& name, int flags = 0) {
  return change_folder(folder, [&] { return ::unlinkat(folder.get(), name.c_str(), flags) == 0; });
}

bool rename_into(const os::Fd& from, const std::string& old_name, const os::Fd& to,
                 const std::string& name) {
  return change_folder(
      to, [&] { return ::renameat(from.get(), old_name.c_str(), to.get(), name.c_str()) == 0; });
}

std::optional<struct stat> status_in(const os::Fd& folder, const std::string& name) {
  struct stat status {};
  if (::fstatat(folder.get(), name.c_str(), &status, AT_SYMLINK_NOFOLLOW) != 0) return std::nullopt;
  return status;
}

bool is_as_listed(const struct stat& status, const os::TreeEntry& entry) {
  return status.st_ino == entry.inode &&
         (entry.type == os::TreeEntry::Type::kFolder ||
          status.st_mtim.tv_sec * 1'000'000'000 + status.st_mtim.tv_nsec == entry.modified_ns);
}

class Remover {
 public:
  Remover(const RunFolder& run, Timestamp began)
      : run_(run), began_(began), top_(os::open_file(run.path(), O_RDONLY | O_DIRECTORY)) {}

  std::optional<Removed> remove(const std::vector<Removal>& removals) && {
    std::vector<const Removal*> marked;
    for (const Removal& removal : removals) {
      if (removal.task != 0 && mark(removal)) marked.push_back(&removal);
    }
    if (!marked.empty()) raise_flag(marked);
    if (has_new_launch()) {
      take_back_marks();
      return std::nullopt;
    }
    for (const Removal* removal : marked) {
      const Cleaning cleaning = cleaning_after(*removal);
      const bool is_written = write_mark(*removal, cleaning);
      remove_entries(*removal);
      if (!is_written) write_mark(*removal, cleaning);  // There may be room now.
    }
    for (const Removal& removal : removals) {
      if (removal.task != 0) continue;
      // Any launch uses the copies of the code, without looking for a mark.
      if (const auto lock = RunLock::try_take(run_); lock && !has_new_launch())
        remove_entries(removal);
    }
    return std::move(removed_);
  }

 private:
  bool has_new_launch() const {
    os::refresh_folder(os::parent_of(run_.database()));
    return StoreReader::open(run_).run().began != began_;
  }

  os::Fd open_folder(const std::string& path) const {
    os::Fd folder;
    for (const std::string_view name : split(path, '/')) {
      os::Fd inner = os::open_subfolder(folder ? folder : top_, std::string(name));
      if (!inner) return inner;
      folder = std::move(inner);
    }
    return folder;
  }

  // A task that is redone gets another folder of the same name.
  os::Fd open_folder(const Removal& removal) const {
    os::Fd folder = open_folder(removal.folder);
    if (!folder || os::inode_of(folder.get()) == removal.inode) return folder;
    errno = ENOENT;
    return {};
  }

  void note_problem(const std::string& path, std::string_view why) {
    removed_.problems.push_back(fmt::format("{}: {}", path, why));
  }
  void note_error(const std::string& path) {
    const bool is_replaced = errno == ELOOP || errno == ENOTDIR || errno == EXDEV;
    if (errno != ENOENT)
      note_problem(path,
                   is_replaced ? "a link or a mount has come into its path" : std::strerror(errno));
  }

  bool mark(const Removal& removal) {
    const os::Fd folder = open_folder(removal);
    const auto status = folder ? status_in(folder, mark_) : std::nullopt;
    if (status && S_ISREG(status->st_mode)) return true;
    if (folder && create_in(folder, mark_)) {
      new_marks_.insert(&removal);
      return true;
    }
    if (folder && os::means_no_room(errno) && give_up_file(removal, folder, mark_)) return true;
    note_error(os::join_path(removal.folder, mark_));
    return false;
  }

  void raise_flag(const std::vector<const Removal*>& marked) {
    const os::Fd folder = open_folder(os::parent_of(kCleanedFlag));
    const std::string name(os::name_of(kCleanedFlag));
    const auto gives_file = [&](const Removal* removal) {
      return give_up_file(*removal, folder, name);
    };
    if (!folder || (!create_in(folder, name) && errno != EEXIST &&
                    !(os::means_no_room(errno) && std::ranges::any_of(marked, gives_file)))) {
      const int error = errno;
      take_back_marks();
      errno = error;
      os::throw_errno("create", os::join_path(run_.path(), kCleanedFlag));
    }
    ::fsync(folder.get());
  }

  // Where not even an empty file can be made, the smallest one that is to go becomes `name`.
  bool give_up_file(const Removal& removal, const os::Fd& to, const std::string& name) {
    const os::TreeEntry* smallest = nullptr;
    for (const os::TreeEntry& entry : removal.entries) {
      if (entry.type == os::TreeEntry::Type::kFile && !given_up_.contains(&entry) &&
          (smallest == nullptr || entry.size < smallest->size))
        smallest = &entry;
    }
    if (smallest == nullptr || has_new_launch()) return false;
    const os::Fd from = open_folder(os::parent_of(smallest->path));
    const std::string old_name(os::name_of(smallest->path));
    const auto status = status_in(from, old_name);
    if (!status || !S_ISREG(status->st_mode) || !is_as_listed(*status, *smallest) ||
        !rename_into(from, old_name, to, name))
      return false;
    // Any other name of the file must keep its content.
    if (status->st_nlink == 1)
      os::Fd(::openat(to.get(), name.c_str(), O_WRONLY | O_TRUNC | O_NOFOLLOW | O_CLOEXEC));
    given_up_.insert(smallest);
    new_marks_.erase(&removal);
    count(*smallest);
    return true;
  }

  void take_back_marks() {
    for (const Removal* removal : new_marks_) {
      const os::Fd folder = open_folder(*removal);
      // Another cleaning fills in the mark before it removes anything.
      if (const auto status = status_in(folder, mark_); status && status->st_size == 0)
        unlink_in(folder, mark_);
    }
  }

  Cleaning cleaning_after(const Removal& removal) const {
    Cleaning cleaning =
        read_cleaning(os::join_path(run_.path(), removal.folder)).value_or(Cleaning());
    // A mark without a time is one that nobody has filled in, so nothing else has gone under it.
    if (cleaning.at == Timestamp() && new_marks_.contains(&removal)) cleaning.lacks_names = false;
    cleaning.at = os::wall_clock();
    cleaning.user = os::user_name();
    cleaning.size += removal.size();
    cleaning.names.merge(removal.names());
    for (; cleaning.names.size() > Cleaning::kMostNames; cleaning.lacks_names = true)
      cleaning.names.erase(std::prev(cleaning.names.end()));
    return cleaning;
  }

  bool write_mark(const Removal& removal, const Cleaning& cleaning) const {
    const os::Fd folder = open_folder(removal);
    const std::string draft = fmt::format("{}.{}", mark_, os::random_number());
    const os::Fd file = create_in(folder, draft);
    if (file && os::write_all(file.get(), encode(cleaning)) && os::confirm_written(file.get()) &&
        rename_into(folder, draft, folder, mark_))
      return true;
    if (file) unlink_in(folder, draft);
    return false;
  }

  void remove_entries(const Removal& removal) {
    std::string parent;
    os::Fd folder;
    for (size_t place = removal.entries.size(); place-- > 0;) {
      const os::TreeEntry& entry = removal.entries[place];
      if (std::exchange(parent, os::parent_of(entry.path)) != parent) {
        folder = open_folder(parent);
        if (!folder) note_error(parent);
      }
      if (folder) remove_entry(folder, entry);
    }
  }

  void remove_entry(const os::Fd& folder, const os::TreeEntry& entry) {
    const std::string name(os::name_of(entry.path));
    const auto status = status_in(folder, name);
    const bool is_folder = entry.type == os::TreeEntry::Type::kFolder;
    if (status && !is_as_listed(*status, entry)) {
      note_problem(entry.path, "it has changed since it was listed");
    } else if (status && unlink_in(folder, name, is_folder ? AT_REMOVEDIR : 0)) {
      count(entry);
    } else if (errno != ENOTEMPTY) {
      note_error(entry.path);
    }
  }

  void count(const os::TreeEntry& entry) {
    removed_.size += entry.size;
    removed_.files += entry.type == os::TreeEntry::Type::kFolder ? 0 : 1;
  }

  const RunFolder& run_;
  Timestamp began_;
  os::Fd top_;
  std::string mark_{kCleanedMark};
  std::set<const Removal*> new_marks_;
  std::set<const os::TreeEntry*> given_up_;
  Removed removed_;
};

}  // namespace

std::optional<Removed> remove_listed(const RunFolder& run, Timestamp began,
                                     const std::vector<Removal>& removals) {
  return Remover(run, began).remove(removals);
}

}  // namespace muster
