#include "formats/jube/run/secret_values.h"

#include <algorithm>

#include "base/strings.h"
#include "probe/provenance/secrets.h"

namespace muster::jube {
namespace {

// A shorter value is too likely to stand elsewhere by chance.
constexpr size_t kShortestSought = 6;

bool fetches_secret(const Binding& binding) {
  const Parameter& parameter = *binding.parameter;
  if (parameter.mode == Mode::kEnv)
    return is_secret_name(parameter.name) || is_secret_name(parameter.text);
  // A script may just as well work out a `pass` or a `max_token`.
  const std::string_view value = trim(binding.text);
  return parameter.mode != Mode::kText && is_secret_name(parameter.name) &&
         value.size() >= kShortestSought && !parse_number(value);
}

// The "user:password" of a URL.
std::string credentials_in(std::string_view text) {
  const size_t scheme_end = text.find("://");
  if (scheme_end == std::string_view::npos) return "";
  text.remove_prefix(scheme_end + 3);
  const size_t end = text.find_first_of("@/ \t\n");
  return std::string(end != std::string_view::npos && text[end] == '@' ? text.substr(0, end) : "");
}

}  // namespace

SecretValues::SecretValues(const Bindings& bindings) {
  for (const Binding& binding : bindings) {
    if (binding.parameter->mode == Mode::kText) continue;
    const std::string value = binding.value();
    std::string secret = fetches_secret(binding) ? std::string(trim(value)) : credentials_in(value);
    if (secret.size() >= kShortestSought) values_.push_back(std::move(secret));
  }
  std::ranges::sort(values_, std::greater(), &std::string::size);
}

std::string SecretValues::hide_in(std::string text) const {
  for (const std::string& value : values_) text = replace_all(std::move(text), value, kHidden);
  return text;
}

std::string SecretValues::shown_value(const Binding& binding) const {
  return fetches_secret(binding) ? std::string(kHidden) : hide_in(binding.value());
}

}  // namespace muster::jube
