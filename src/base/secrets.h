// Keeps the values of this process's secret variables out of what is stored and shown.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace muster {

// Whether a name such as HF_TOKEN or --api-key suggests a secret. A "sure" one leaves no doubt.
bool is_secret_name(std::string_view name);
bool is_sure_secret_name(std::string_view name);

struct Secret {
  std::string name;
  std::string value;
  bool is_variable = true;  // A cluster's job can unmask only variables.
};

const std::vector<Secret>& own_secrets();  // The longest first, since one may hold another.

// Adds a secret that is no variable, such as a parameter. Call before any thread is started.
void remember_secret(const std::string& name, const std::string& value);

// Puts "[hidden:NAME]" in place of each secret's value, even one that is quoted for a shell.
std::string mask_secrets(std::string text);
std::string mask_variables(std::string text);  // Masks only the secrets that are variables.

// Replace each mask by its variable's present value. Where the variable is not set,
// `unmask_secrets` leaves the mask and `require_secrets` throws UsageError.
std::string unmask_secrets(std::string text);
std::string require_secrets(std::string text);

}  // namespace muster
