#include "worker/run_board.h"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <utility>

#include <fmt/core.h>

#include "base/digest.h"
#include "base/errors.h"
#include "os/filesystem.h"
#include "os/folder_entries.h"
#include "os/path.h"
#include "os/runtime_folder.h"
#include "schedule/card_room.h"

namespace muster {
namespace {

using namespace std::chrono_literals;

constexpr Duration kTimeAlone = 100ms;
constexpr Duration kPatience = 2s;  // With a run that has stopped in the middle of its turn.

bool is_suspended(const BoardEntry& entry) {
  if (!entry.host.shares_pids_with(os::Host::here())) return false;
  const auto stat = os::stat_of(entry.runner.pid);
  return stat && stat->state == 'T';
}

// A folder that the user has chosen may be on a network.
bool is_of_other_machine(const BoardEntry& entry) {
  const os::Host& here = os::Host::here();
  return entry.host.boot != here.boot && !here.is_later_boot_of(entry.host);
}

}  // namespace

// The folder's name begins with a dot, which keeps it apart from the claims on cards.
RunBoard::RunBoard(BoardEntry own, RunObserver& observer)
    : own_(std::move(own)), observer_(observer), folder_(os::runtime_folder() + "/.runs") {
  own_.host = os::Host::here();
  own_.runner = os::find_process(::getpid()).value_or(os::Process());
  name_ = fmt::format("{:016x}", Digester().add(own_.host.name).add(own_.claim.run).value());
}

RunBoard::~RunBoard() {
  const auto running = file_ ? UnattendedRun(own_.journals).look() : std::nullopt;
  if (file_ && (!running || running->empty())) os::remove_file(os::join_path(folder_, name_));
}

bool RunBoard::is_alone() const { return !is_usable_ || os::now() < alone_until_; }

bool RunBoard::lock() {
  look_began_ = os::now();
  try {
    os::make_private_folder(std::string(os::parent_of(folder_)));
    os::make_private_folder(folder_);
    lock_ = os::open_file(folder_ + "/.lock", O_RDWR | O_CREAT);
  } catch (const Error& error) {
    give_up(error.what());
    return true;
  }
  if (os::try_lock(lock_.get()) != false) {
    locked_out_since_.reset();
    return true;
  }
  lock_ = os::Fd();
  locked_out_since_ = locked_out_since_.value_or(look_began_);
  return look_began_ - *locked_out_since_ > kPatience;
}

std::optional<std::vector<RunClaim>> RunBoard::read() {
  std::vector<RunClaim> claims;
  if (!is_usable_) return claims;
  bool must_wait = false;
  const std::vector<std::string> names = os::list_folder(folder_);
  for (const std::string& name : names) {
    if (name.starts_with('.') || name == name_) continue;
    if (auto claim = claim_in(name, must_wait)) claims.push_back(std::move(*claim));
  }
  std::erase_if(unattended_,
                [&](const auto& run) { return std::ranges::count(names, run.first) == 0; });
  has_company_ = !claims.empty();
  if (must_wait) return std::nullopt;
  return claims;
}

std::optional<RunClaim> RunBoard::claim_in(const std::string& name, bool& must_wait) {
  const std::string path = os::join_path(folder_, name);
  const os::Fd file = os::try_open(path, O_RDONLY);
  auto entry = decode_board_entry(os::read_at(file.get(), 0, os::size_of(file.get())));
  if (!file || (entry && is_of_other_machine(*entry))) return std::nullopt;
  const bool has_runner = os::is_locked(file.get()) == true;
  const bool is_ours = entry && entry->scope == own_.scope;
  if (has_runner && !is_ours) return std::nullopt;
  if (has_runner && !is_suspended(*entry) &&
      os::now() < entry->alone_until.value_or(os::now()) + kPatience) {
    unattended_.erase(name);
    must_wait |= entry->alone_until.has_value();
    return std::move(entry->claim);
  }

  const auto running =
      entry ? unattended_.try_emplace(name, entry->journals).first->second.look() : std::nullopt;
  if (!running && !has_runner) os::remove_file(path);
  if (!is_ours || (!running && !has_runner)) return std::nullopt;
  RunClaim& claim = entry->claim;
  claim.wanted.clear();
  claim.held.clear();
  for (const Allocation& allocation : running.value_or(std::vector<Allocation>())) {
    HeldRoom& held = claim.held.emplace_back(HeldRoom{claim.held_by(allocation.request)});
    for (const std::string& card : allocation.cards)
      held.cards.emplace_back(card, claim_for(allocation.request.gpu, {}));
  }
  return std::move(claim);
}

void RunBoard::post(RunClaim claim) {
  if (!is_usable_) return;
  const Instant now = os::now();
  const bool is_busy = now - std::exchange(last_post_, now) < kTimeAlone;
  alone_until_ = is_busy && !has_company_ ? std::optional(now + kTimeAlone) : std::nullopt;
  BoardEntry entry = own_;
  entry.claim = std::move(claim);
  entry.alone_until = alone_until_;
  try {
    write(entry);
  } catch (const Error& error) {
    give_up(error.what());
  }
  lock_ = os::Fd();
  looks_.spent(os::now() - look_began_);
}

void RunBoard::write(const BoardEntry& entry) {
  const std::string path = os::join_path(folder_, name_);
  if (!file_ || os::inode_of(path) != os::inode_of(file_.get()))
    file_ = os::open_file(path, O_RDWR | O_CREAT);
  os::try_lock(file_.get());  // Each time, since the run's last runner may just have had it.
  ::lseek(file_.get(), 0, SEEK_SET);
  os::write_to(file_, encode(entry), path);
}

void RunBoard::give_up(const std::string& problem) {
  is_usable_ = has_company_ = false;
  alone_until_.reset();
  file_ = os::Fd();
  observer_.warn("this run cannot share the machine's CPUs and memory with your others: " + problem,
                 "set XDG_RUNTIME_DIR to a folder of your own");
}

std::optional<Instant> RunBoard::next_look(bool has_waiting_tasks) const {
  return has_company_ && has_waiting_tasks ? looks_.next() : alone_until_;
}

}  // namespace muster
