#include "engine/plan/fingerprint.h"

#include <algorithm>

#include "base/strings.h"

namespace muster {

namespace {

Fingerprint with_inputs(const Campaign& campaign, const Command& preview, const auto& content_of) {
  Digester digester = digest_command(campaign, preview);
  Fingerprint fingerprint;
  for (const std::string& input : preview.inputs) {
    const std::optional<uint64_t> content = content_of(input);
    if (!content) fingerprint.missing_input = input;
    digester.add(content.value_or(0));
  }
  fingerprint.value = digester.value();
  return fingerprint;
}

}  // namespace

Digester digest_command(const Campaign& campaign, const Command& command) {
  Digester digester;
  const auto add = [&](const std::string& text) {
    if (text.find('/') == std::string::npos) {
      digester.add(text);
    } else {
      digester.add(replace_all(replace_all(text, campaign.run_dir, "\1"), campaign.home, "\2"));
    }
  };
  digester.add(command.argv.size());
  std::ranges::for_each(command.argv, add);
  add(command.cwd);
  if (!command.rule.empty()) digester.add(command.rule);
  if (!command.container.image.empty()) add(command.container.image);

  Variables env = command.env;
  std::ranges::sort(env);
  for (const auto& [name, value] : env) {
    digester.add(name);
    add(value);
  }
  for (const auto& [name, text] : command.files) add(text);
  return digester;
}

Fingerprint fingerprint_at_load(const Campaign& campaign, const Command& preview,
                                FileDigests& files) {
  return with_inputs(campaign, preview,
                     [&](const std::string& input) { return files.remembered(input); });
}

Fingerprint fingerprint_at_start(const Campaign& campaign, const Command& preview,
                                 FileDigests& files) {
  return with_inputs(campaign, preview,
                     [&](const std::string& input) { return files.current(input); });
}

}  // namespace muster
