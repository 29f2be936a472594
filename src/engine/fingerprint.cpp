#include "engine/fingerprint.h"

#include <algorithm>

#include "base/strings.h"

namespace muster {

Fingerprint Fingerprinter::at_load(const Command& preview) { return take(preview, false); }
Fingerprint Fingerprinter::at_start(const Command& preview) { return take(preview, true); }

Fingerprint Fingerprinter::take(const Command& preview, bool look_again) {
  Digester digester;
  const auto add = [&](const std::string& text) {
    if (text.find('/') == std::string::npos) {
      digester.add(text);
    } else {
      digester.add(replace_all(replace_all(text, campaign_.run_dir, "\1"), campaign_.home, "\2"));
    }
  };
  digester.add(preview.argv.size());
  std::ranges::for_each(preview.argv, add);
  add(preview.cwd);
  if (!preview.rule.empty()) digester.add(preview.rule);
  if (!preview.container.image.empty()) add(preview.container.image);

  Variables env = preview.env;
  std::ranges::sort(env);
  for (const auto& [name, value] : env) {
    digester.add(name);
    add(value);
  }

  Fingerprint fingerprint;
  for (const std::string& input : preview.inputs) {
    const auto content = look_again ? files_.current(input) : files_.remembered(input);
    if (!content) fingerprint.missing_input = input;
    digester.add(content.value_or(0));
  }
  fingerprint.value = digester.value();
  return fingerprint;
}

}  // namespace muster
