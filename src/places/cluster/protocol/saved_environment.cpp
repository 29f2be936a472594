#include "places/cluster/protocol/saved_environment.h"

#include <fmt/core.h>

#include "os/file.h"
#include "os/process.h"
#include "text/shell.h"

namespace muster {

void save_environment(const std::string& folder, bool (*stays_behind)(std::string_view name)) {
  std::string text;
  for (const std::string& entry : os::environment()) {
    if (!stays_behind(std::string_view(entry).substr(0, entry.find('='))))
      text.append(entry).push_back('\0');
  }
  os::write_with_mode(folder + "/environment", text, 0600);
}

std::string restoration_lines(const std::string& folder, Precedence precedence) {
  const char* condition = precedence == Precedence::kCluster
                              ? " && ($muster_name =~ PATH$|^HOME$ || ! ${!muster_name+set})"
                              : "";
  return fmt::format(R"(while IFS= read -r -d '' muster_entry; do
  muster_name=${{muster_entry%%=*}}
  if [[ $muster_entry =~ ^BASH_FUNC_([^%=]+)%%=(.*) ]]; then
    eval "function ${{BASH_REMATCH[1]}} ${{BASH_REMATCH[2]}}" && export -f "${{BASH_REMATCH[1]}}"
  elif [[ $muster_name =~ ^[A-Za-z_][A-Za-z0-9_]*${} ]]; then
    export "$muster_entry"
  fi
done <{} 2>/dev/null
)",
                     condition, shell_quote(folder + "/environment"));
}

}  // namespace muster
