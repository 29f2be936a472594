// What `muster serve` answers. No request names a file: a run goes by its key, a task by its id.
//
//   /         the page of `run`, or the list of runs if that is "all"
//   /update   the same page's body, without the parts that the browser says it does `have`
//   /data     the run's tasks and charts, for another run's page
//   /curves   each `chart` of some `tasks`, in at most `points` between `from` and `to`,
//             by `epochs` if that is asked for
//   /task     the log, command and usage of the task `id`
#pragma once

#include <list>
#include <optional>
#include <string>
#include <vector>

#include "cli/served_run.h"
#include "view/server/server.h"

namespace muster::cli {

class Site {
 public:
  // Shows only `runs`, or all of the user's if there are none. `flags` must outlive this.
  Site(std::vector<RunFolder> runs, const ResultFlags& flags);

  // Throws what a first request would, such as UsageError for a mistaken option.
  void check();
  http::Response answer(const http::Request& request);

 private:
  ServedRun& served(const RunFolder& run);
  const page::Page& list_of(const std::vector<RunFolder>& runs, const std::string& token);

  std::vector<RunFolder> named_;
  const ResultFlags& flags_;
  std::list<std::pair<std::string, ServedRun>> recent_;  // By their folders, the latest first.
  std::optional<page::Page> list_;
  os::Throttle listings_{20, std::chrono::seconds(3), std::chrono::minutes(1)};
};

}  // namespace muster::cli
