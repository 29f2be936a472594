#include "formats/sbatch/variables.h"

#include <algorithm>

#include <fmt/core.h>

#include "base/strings.h"
#include "text/regex.h"
#include "text/variable_uses.h"

namespace muster::sbatch {

Variables settings_among(const std::vector<std::string>& environment, const Script& script) {
  const std::string commands = script.commands();
  Variables settings;
  for (const std::string& entry : environment) {
    const std::string name = entry.substr(0, entry.find('='));
    if (name == entry || !is_identifier(name) || script.text().find(name) == kNowhere ||
        describes_surroundings(name))
      continue;
    const std::string value = entry.substr(name.size() + 1);
    const Regex listed(fmt::format(R"((?m)^#SBATCH.*--export[= ](?:\S*,)?{}(?:[,\s]|$))", name));
    const bool has_default = has_default_for(commands, name);
    // Without a default, a path is more likely to be the site's than a setting.
    const bool is_read = reads_variable(commands, name) && (has_default || !value.starts_with('/'));
    if ((is_read || listed.search(script.text())) && !overrides_variable(commands, name))
      settings.emplace_back(name, value);
  }
  std::ranges::sort(settings);
  return settings;
}

}  // namespace muster::sbatch
