#include "probe/log_finder/workspace_paths.h"

#include "base/strings.h"
#include "os/file.h"

namespace muster::logs {

// "RUN/.muster/copies/task-3/top/PATH"
std::string delivered_path(const std::string& path) {
  constexpr std::string_view kTop = "/top/";
  const size_t workspace = path.rfind("/.muster/copies/task-");
  const size_t top = workspace == kNowhere ? kNowhere : path.find(kTop, workspace);
  return top == kNowhere ? path : path.substr(top + kTop.size() - 1);
}

std::string present_path(const std::string& path) {
  std::string delivered = delivered_path(path);
  return delivered.size() == path.size() || os::exists(path) ? path : delivered;
}

}  // namespace muster::logs
