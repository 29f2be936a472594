#include "places/described/settings.h"

#include <algorithm>

#include <fmt/core.h>

#include "base/errors.h"
#include "base/strings.h"
#include "places/cluster/cluster_place.h"

namespace muster::described {
namespace {

// Settings are compared in any letter case, but -p and -P are two options.
constexpr char kCapitalMark = '^';

}  // namespace

std::string setting_key(const Description& description, std::string_view written) {
  std::string lower = to_lower(written);
  if (lower == "setup" || lower == "poll" || lower == "bundle" || lower == "workers") return lower;
  const std::string option = fmt::format("{}{}", written.starts_with('-') ? "" : "-", written);
  if (!is_setting_name(option, '-') || option.ends_with('-')) {
    throw Error(fmt::format("'{}' is not the name of an option", written),
                "write, for example, 'q: long'");
  }
  if (std::ranges::count(description.submit.reserved, option) > 0) {
    throw Error(fmt::format("Muster sees to '{}' itself", option),
                "--dry-run shows the submission");
  }
  std::string key;
  for (const char c : option) {
    if (c >= 'A' && c <= 'Z') key += kCapitalMark;
    key += c;
  }
  return key;
}

std::vector<std::string> options_for(const Description& description, const Variables& settings) {
  std::vector<std::string> words;
  for (const auto& [key, value] : settings) {
    if (key == kAvoidedHosts || is_off(value)) continue;
    if (!key.starts_with('-')) {
      throw Error(fmt::format("'{}' cannot be set in a campaign", key),
                  fmt::format("use --{}, or '{}:' in your config file", key, description.name));
    }
    std::string option = key;
    std::erase(option, kCapitalMark);
    words.push_back(option);
    if (to_lower(value) == "true") continue;
    const size_t blank = value.find(' ');
    if (blank != kNowhere && std::ranges::count(description.submit.two_words, option) > 0) {
      words.push_back(value.substr(0, blank));
      words.emplace_back(trim(std::string_view(value).substr(blank)));
    } else {
      words.push_back(value);
    }
  }
  return words;
}

}  // namespace muster::described
