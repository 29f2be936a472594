#include "places/ray/head.h"

#include <algorithm>

#include <fmt/core.h>

#include "base/strings.h"
#include "os/file.h"
#include "os/folder_entries.h"
#include "os/process.h"
#include "places/cluster/protocol/submission.h"
#include "places/ray/environment.h"
#include "places/ray/settings.h"

namespace muster::ray {
namespace {

constexpr Duration kCallPatience = std::chrono::seconds(90);  // Ray gives up on a head after 40.

bool has_open_submission(const std::string& run_dir) {
  return std::ranges::any_of(os::list_folder(jobs_folder(run_dir)), [&](const std::string& name) {
    const SubmissionFolder folder(jobs_folder(run_dir) + "/" + name);
    return name.starts_with(kName[0]) && os::exists(folder.file("job.sh")) &&
           !os::exists(folder.file("over"));
  });
}

}  // namespace

Head::Head(const std::string& run_dir)
    : file_(run_dir + "/.muster/ray-address"),
      in_shell_(public_address(address_in_environment())),
      address_(trim(os::read_file(file_, 4096).value_or(""))),
      has_answered_(has_open_submission(run_dir)) {
  if (address_.empty() || (!has_answered_ && !in_shell_.empty())) address_ = in_shell_;
  if (address_.empty()) address_ = "auto";
}

Head Head::of_shell() const {
  Head head = *this;
  head.address_ = in_shell_;
  return head;
}

os::Answer Head::call(std::vector<std::string> words, const std::stop_token& stop, int lock) {
  std::vector<std::string> environment = os::environment();
  // Not by --address, which these variables would beat.
  if (address_ != in_shell_) {
    std::erase_if(environment, [](const std::string& entry) {
      return entry.starts_with("RAY_ADDRESS=") || entry.starts_with("RAY_API_SERVER_ADDRESS=");
    });
    environment.push_back("RAY_ADDRESS=" + address_);
  }
  words.insert(words.begin(), "ray");
  os::Answer answer = os::call({.argv = std::move(words),
                                .limit = os::call_limit(kCallPatience),
                                .environment = std::move(environment),
                                .held = lock,
                                .stop = stop});
  has_answered_ |= answer.is_ok();
  if (const std::string given = address_in_environment(); given.size() > in_shell_.size())
    answer.err = replace_all(std::move(answer.err), given, in_shell_);
  absence_.reset();
  if (has_answered_) return answer;
  if (Failure failure = failure_in(answer); failure.kind == Failure::Kind::kNoRay)
    absence_ = std::move(failure);
  return answer;
}

std::string Head::advice_on(const Failure& failure) const {
  using Kind = Failure::Kind;
  if (failure.kind == Kind::kNoEntry) {
    return "put what 'ray get-auth-token' prints on the head into ~/.ray/auth_token, or set "
           "RAY_AUTH_MODE=disabled if the cluster has no token";
  }
  if (failure.kind != Kind::kNoRay && failure.kind != Kind::kNoAnswer) return "";
  if (!has_answered_)
    return "start Ray, or set RAY_ADDRESS to its dashboard, such as http://head:8265";
  return "if it is gone for good, 'muster cancel --abandon' gives up its jobs";
}

// Others cannot read it, so their commands never send their token to this user's address.
void Head::remember() const {
  if (os::read_file(file_) != address_ + "\n") os::write_with_mode(file_, address_ + "\n", 0600);
}

}  // namespace muster::ray
