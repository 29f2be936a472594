#include "places/cluster/protocol/saved_environment.h"

#include <cstdlib>

#include "base/strings.h"
#include "os/file.h"
#include "os/process.h"

namespace muster {

void save_environment(const std::string& folder, bool (*stays_behind)(std::string_view name)) {
  std::string text;
  for (const std::string& entry : os::environment()) {
    if (!stays_behind(std::string_view(entry).substr(0, entry.find('='))))
      text.append(entry).push_back('\0');
  }
  os::write_with_mode(folder + "/environment", text, 0600);
}

void restore_environment(const SubmissionFolder& folder) {
  const std::string text = os::read_file(folder.file("environment")).value_or("");
  for (const std::string_view entry : split(text, '\0')) {
    const size_t equals = entry.find('=');
    if (equals == std::string_view::npos) continue;
    const std::string name(entry.substr(0, equals));
    const bool is_ours = name == "PATH" || name == "HOME";
    ::setenv(name.c_str(), std::string(entry.substr(equals + 1)).c_str(), is_ours ? 1 : 0);
  }
  ::setenv("PATH", "/usr/local/bin:/usr/bin:/bin", 0);
}

}  // namespace muster
