// Keeps the values of this process's secret variables out of what is stored and shown.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace muster {

// Of a variable or an option: HF_TOKEN, --api-key. A "sure" one can hardly mean anything else.
bool is_secret_name(std::string_view name);
bool is_sure_secret_name(std::string_view name);

struct Secret {
  std::string name;
  std::string value;
  bool is_variable = true;  // Otherwise a cluster's job cannot put it back.
};

const std::vector<Secret>& own_secrets();  // The longest first, since one may hold another.

// Adds one that has come another way, such as a parameter. Call it before any thread is started.
void remember_secret(const std::string& name, const std::string& value);

// Puts "[hidden:NAME]" in place of each value, also where it has been quoted for a shell.
std::string mask_secrets(std::string text);
std::string mask_variables(std::string text);  // Only those.

// Puts back the values that the variables have now. One that is not set stays masked, or with
// `require_secrets` throws UsageError.
std::string unmask_secrets(std::string text);
std::string require_secrets(std::string text);

}  // namespace muster
