#include "probe/log_finder/log_copy.h"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>

#include <fmt/core.h>

#include "base/strings.h"
#include "os/filesystem.h"
#include "os/path.h"
#include "probe/logs/mlflow_database.h"

namespace muster::logs {
namespace {

// The lines of MLflow's file store, by the name of their file. No name has a '%' of its own.
class MlflowLines : public ScalarSink {
 public:
  void add(std::string_view name, Place place, double value) override {
    if (name == "." || name == ".." || name.empty()) return;
    files[replace_all(std::string(name), "/", "%2F")] +=
        fmt::format("0 {} {:.0f}\n", value, place.x);
  }

  std::map<std::string, std::string> files;
};

}  // namespace

EarlierContent EarlierContent::of(const std::string& path) {
  const os::OpenFile file(path);
  return {file.status.size, os::digest_edges(file.fd.get(), file.status.size)};
}

bool LogCopy::update(const std::string& from, size_t budget) {
  if (is_linked_) return true;
  os::Fd file = os::try_open(from, O_RDONLY | O_NONBLOCK);
  if (!file) file = std::move(original_);
  const os::FileStatus status = os::status_of(file.get()).value_or(os::FileStatus());
  const bool is_complete = update(from, file, status, budget);
  // On NFS, an open file would keep the task from removing its folder.
  if (!is_linked_ && !os::is_on_network(os::parent_of(from))) original_ = std::move(file);
  return is_complete;
}

bool LogCopy::update(const std::string& from, const os::Fd& file, const os::FileStatus& status,
                     size_t budget) {
  if (!status.is_regular || mark_.is_at_end_of(status)) return true;
  if (!copy_ || mark_.is_outdated(file.get(), status)) {
    os::make_folders(os::parent_of(to_));
    remove();
    is_linked_ = has_one_writer(format_) && ::link(from.c_str(), to_.c_str()) == 0;
    if (is_linked_) return true;
    begin(file.get(), status);
  }
  return mark_.read(file.get(), status, budget,
                    [&](std::string_view bytes) { os::write_to(copy_, bytes, to_); });
}

// A file that was written to and has not grown was written anew, even if with the same bytes.
void LogCopy::begin(int fd, const os::FileStatus& status) {
  copy_ = os::open_file(to_, O_WRONLY | O_CREAT | O_TRUNC);
  if (status.size <= earlier_.size || os::digest_edges(fd, earlier_.size) != earlier_.edges)
    earlier_ = {};
  mark_.rewind(earlier_.size);
  if (earlier_.size == 0 || format_ != Format::kTable) return;
  const std::string head = os::read_at(fd, 0, std::min<size_t>(earlier_.size, 1 << 20));
  os::write_to(copy_, head.substr(0, head.find('\n') + 1), to_);
}

bool MlflowExport::update(const std::string& from, size_t budget, Duration patience) {
  const MlflowDatabase database(from, patience);
  bool is_complete = true;
  for (const MlflowDatabase::Run& run : database.runs(dir_)) {
    if (!std::ranges::all_of(run.id, is_word_character)) continue;
    MlflowLines lines;
    int64_t last_row = last_rows_[run.id];
    is_complete &= database.read(run.id, since_, last_row, budget, lines);
    for (const auto& [name, text] : lines.files) {
      const std::string path = fmt::format("{}/{}/metrics/{}", to_, run.id, name);
      os::make_folders(os::parent_of(path));
      os::write_to(os::open_file(path, O_WRONLY | O_CREAT | O_APPEND), text, path);
    }
    last_rows_[run.id] = last_row;
  }
  return is_complete;
}

}  // namespace muster::logs
