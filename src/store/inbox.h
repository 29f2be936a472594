// How a second `muster run` reaches a runner, on this host or another: by files among the run's
// requests. Each runner's inbox has a name of its own, so no later runner obeys an old request.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "store/run_folder.h"

namespace muster {

// The runner's side. Nothing here throws, since no request may end the run.
class Inbox {
 public:
  explicit Inbox(RunFolder folder);

  const std::string& name() const { return name_; }  // For the run's lock to tell.

  bool has_request() const;
  // Gives a request that can then no longer be withdrawn. Drops those of other users.
  std::optional<std::string> take();
  void answer(std::string_view text);  // To the request that was taken last.
  // For those who have had an answer, and wait. Call before the lock is given up.
  void close(std::string_view last_words);

 private:
  RunFolder folder_;
  std::string name_;
  std::string taken_;  // The request's path, without its extension.
};

// The other side. Withdraws the request at its own end.
class PostedRequest {
 public:
  // Throws FatalError.
  PostedRequest(const RunFolder& folder, const std::string& inbox, std::string_view text);
  PostedRequest(const PostedRequest&) = delete;
  PostedRequest& operator=(const PostedRequest&) = delete;
  ~PostedRequest();

  bool withdraw();  // Gives false if the runner has taken the request.
  std::optional<std::string> answer() const;

 private:
  std::string stem_;
};

// Nothing unless the runner has closed its inbox.
std::optional<std::string> last_words_of(const RunFolder& folder, const std::string& inbox);

}  // namespace muster
