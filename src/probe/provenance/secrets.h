// Keeps passwords and tokens out of what is recorded and shown.
#pragma once

#include <string>
#include <string_view>

namespace muster {

inline constexpr std::string_view kHidden = "[hidden]";

// Of a variable or an option: HF_TOKEN, --api-key.
bool is_secret_name(std::string_view name);

// Hides the values of this process's secret variables, and the credentials in URLs.
std::string without_secrets(std::string text);

// The same, and also what follows a secret name, as in "--token abc" or "API_KEY=abc".
std::string command_without_secrets(std::string command);

}  // namespace muster
