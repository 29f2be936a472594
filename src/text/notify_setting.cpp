#include "text/notify_setting.h"

#include <algorithm>

#include "base/errors.h"
#include "base/strings.h"
#include "text/shell.h"

namespace muster {

std::string read_notify(const yaml::Node& value) {
  const std::string word = to_lower(trim(value.text));
  if (value.is_map() || !std::ranges::all_of(value.items, &yaml::Node::is_scalar) ||
      word == "true" || word == "yes" || word == "on") {
    throw UsageError("'notify' takes a command, a list of its arguments, or false",
                     "for example: notify: ./tell-me.sh; a command that holds ': ' needs quotes, "
                     "or a block that starts with 'notify: |'");
  }
  if (word == "false" || word == "no" || word == "off" || word == "null" || word == "~") return "";
  std::vector<std::string> words;
  for (const yaml::Node& item : value.items) words.push_back(shell_quote(item.text));
  std::string command = value.is_list() ? join(words, " ") : std::string(trim(value.text));
  if (command.find("{{") != kNowhere) {
    throw UsageError("'notify' takes no {{ }}",
                     "the command gets the run's summary as JSON on stdin, and in $MUSTER_TEXT");
  }
  return command;
}

}  // namespace muster
