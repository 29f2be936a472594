// Keeps passwords and tokens out of what is recorded and shown.
#pragma once

#include <string>
#include <string_view>

#include "base/secrets.h"

namespace muster {

inline constexpr std::string_view kHidden = "[hidden]";

// Hides the values of this process's secret variables, and the credentials in URLs.
std::string without_secrets(std::string text);

// As without_secrets(), for a file's text: also hides what looks like a key by its form or name.
std::string text_without_keys(std::string text);

// As without_secrets(), and also what follows a secret name, as in "--token abc" or "API_KEY=abc".
std::string command_without_secrets(std::string command);

}  // namespace muster
