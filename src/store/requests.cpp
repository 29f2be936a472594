#include "store/requests.h"

#include <fmt/core.h>

#include "base/strings.h"
#include "os/file.h"
#include "os/folder_entries.h"
#include "os/path.h"
#include "os/process.h"

namespace muster {

std::string post_request(const RunFolder& folder, const CancelRequest& request) {
  std::string ids;
  for (const TaskId id : request.tasks.value_or(std::vector<TaskId>())) {
    ids += fmt::format("{}\n", id);
  }
  std::string path =
      fmt::format("{}/{:x}-{}.{}", folder.requests(), os::random_number(),
                  request.tasks ? "some" : "all", request.abandon ? "abandon" : "cancel");
  os::replace_file(path, ids);
  return path;
}

std::vector<CancelRequest> take_requests(const RunFolder& folder) {
  std::vector<CancelRequest> requests;
  for (const std::string& name : os::list_folder(folder.requests())) {
    if (!name.ends_with(".cancel") && !name.ends_with(".abandon")) continue;
    const std::string path = os::join_path(folder.requests(), name);
    const auto ids = os::read_file(path);
    os::remove_file(path);
    if (!ids) continue;

    CancelRequest& request = requests.emplace_back();
    request.abandon = name.ends_with(".abandon");
    if (os::stem_of(name).ends_with("-all")) continue;
    request.tasks.emplace();
    for (const std::string_view line : split(*ids, '\n')) {
      if (const auto id = parse_integer(line)) request.tasks->push_back(static_cast<TaskId>(*id));
    }
  }
  return requests;
}

}  // namespace muster
