#include "places/ray/environment.h"

#include <algorithm>
#include <array>

#include "base/secrets.h"
#include "base/strings.h"
#include "os/file.h"
#include "os/path.h"
#include "os/process.h"

namespace muster::ray {
namespace {

constexpr size_t kShortestToken = 6;  // Less may stand in another variable by chance.
constexpr size_t kLongestToken = 1 << 16;

constexpr std::array<std::string_view, 9> kOfThisShell = {"RAY_ADDRESS",
                                                          "RAY_API_SERVER_ADDRESS",
                                                          "RAY_JOB_HEADERS",
                                                          "RAY_JOB_CONFIG_JSON_ENV_VAR",
                                                          "HOSTNAME",
                                                          "MUSTER_JOB",
                                                          "MUSTER_TOKEN",
                                                          "SHLVL",
                                                          "_"};

std::string token_in_file(const std::string& path) {
  return os::is_regular(path) ? os::read_file(path, kLongestToken).value_or("") : "";
}

bool holds_token(std::string_view value) {
  const std::array tokens = {os::variable("RAY_AUTH_TOKEN").value_or(""),
                             token_in_file(os::variable("RAY_AUTH_TOKEN_PATH").value_or("")),
                             token_in_file(os::expand_home("~/.ray/auth_token"))};
  return std::ranges::any_of(tokens, [&](std::string_view token) {
    return trim(token).size() >= kShortestToken && value.find(trim(token)) != kNowhere;
  });
}

}  // namespace

std::string address_in_environment() {
  const std::string server = os::variable("RAY_API_SERVER_ADDRESS").value_or("");
  return server.empty() ? os::variable("RAY_ADDRESS").value_or("") : server;
}

std::string public_address(std::string_view address) {
  const size_t mark = address.find("://");
  const std::string_view scheme = address.substr(0, mark == kNowhere ? 0 : mark + 3);
  address.remove_prefix(scheme.size());
  if (const size_t at = address.rfind('@'); at != kNowhere) address.remove_prefix(at + 1);
  address = address.substr(0, address.find('?'));
  while (address.ends_with('/')) address.remove_suffix(1);
  return std::string(scheme).append(address);
}

bool stays_behind(std::string_view name) {
  return std::ranges::count(kOfThisShell, name) > 0 || name.ends_with("_VISIBLE_DEVICES") ||
         name.starts_with("KUBERNETES_") || (name.starts_with("RAY_") && is_secret_name(name)) ||
         holds_token(os::variable(std::string(name).c_str()).value_or(""));
}

}  // namespace muster::ray
