#include "probe/log_finder/log_writers.h"

#include <algorithm>
#include <utility>

#include "os/process.h"

namespace muster::logs {

void LogWriters::note(Whose whose) {
  has_ours_ |= whose == Whose::kOurs;
  has_others_ |= whose == Whose::kOthers && !is_in_container_;
}

void LogWriters::note_open(pid_t pid, int fd, int64_t size) {
  has_ours_ = true;
  writer_ = pid;
  if (std::exchange(closings_, 0) > 0) descriptors_.clear();
  const bool is_new = descriptors_.emplace(pid, fd).second;
  has_grown_open_ |= std::exchange(size_when_open_, size) != size && !is_new;
  if (is_new && !has_had_lease()) ++openings_;  // Where there are leases, they have counted it.
}

void LogWriters::note_opening(pid_t pid) {
  writer_ = pid;
  ++openings_;
  closings_ = 0;
}

void LogWriters::renew_lease(const std::string& path) {
  static const bool is_allowed = os::variable("MUSTER_LEASES") != "off";
  if (lease_ && lease_->inode() != os::inode_of(path)) end_lease();
  if (!lease_ && is_allowed && leases_.is_due()) lease_ = os::WriteLease::take(path);
}

void LogWriters::answer_lease() {
  constexpr int kPromptAnswers = 20;
  if (!lease_ || !lease_->is_broken()) return;
  const Instant began = os::now();
  // Asking the kernel who waits is slow, so it is asked only if this may be news.
  if (has_ours_ && os::waits_for_lease(writer_)) {
    note_opening(writer_);
  } else if (has_ours_ || !has_others_ ||
             std::ranges::any_of(processes_.running(), os::waits_for_lease)) {
    for (const pid_t pid : lease_->breakers()) {
      const Whose whose = processes_.whose(pid);
      note(whose);
      if (whose == Whose::kOurs) note_opening(pid);
    }
  }
  lease_.reset();
  // One slow answer must not leave a short training unwatched.
  leases_.spent(++answers_ <= kPromptAnswers ? Duration() : os::now() - began);
}

void LogWriters::end_lease() {
  answer_lease();
  lease_.reset();
}

}  // namespace muster::logs
