#include "probe/provenance/secrets.h"

#include <algorithm>

#include "base/strings.h"
#include "text/regex.h"

namespace muster {
namespace {

// Below this length, what follows a name is hidden only if the name leaves little doubt.
constexpr size_t kShortestDoubtfulSecret = 8;
constexpr size_t kShortestKey = 6;
constexpr size_t kShortestDoubtfulKey = 16;

// A short value is hidden after "--token", but not after "--token-budget", "--max-token" or "key=".
bool is_secret_setting(std::string_view name, std::string_view value) {
  if (value.starts_with("[hidden")) return false;
  if (value.size() >= kShortestDoubtfulSecret) return name == "Bearer" || is_secret_name(name);
  return !is_one_of(value.front(), "\\;&|<>)") && is_sure_secret_name(name);  // Else a switch.
}

// A key in Base64 may begin with a slash too.
bool is_path(std::string_view value) {
  static const Regex base64(R"(^(?=.*[A-Z].*[A-Z])(?=.*\d)[A-Za-z\d/+=]{30,}$)");
  return value.starts_with('/') && !base64.search(value);
}

// In code, a name such as "token" is mostly followed by more code.
bool is_key_in_text(std::string_view setting, std::string_view value) {
  const std::string_view name = setting.substr(0, setting.find_first_of("'\"=: \t]"));
  const bool has_digits = std::ranges::any_of(value, is_digit);
  if (parse_number(value) && name == to_lower(name)) return false;  // Such as "time_per_token".
  if (!is_sure_secret_name(name)) {
    return (name == "Bearer" || is_secret_name(name)) && value.size() >= kShortestDoubtfulKey &&
           has_digits && std::ranges::any_of(value, is_letter) && !is_path(value);
  }
  const bool is_quoted = is_one_of(setting.back(), "'\"");
  if (!is_quoted && value.find_first_of(").") != kNowhere && name == to_lower(name)) return false;
  const bool is_literal =
      is_quoted || has_digits || name != to_lower(name) || setting.find(':') != kNowhere;
  return value.size() >= kShortestKey && is_literal && !is_path(value);
}

bool always(std::string_view /*name*/, std::string_view /*value*/) { return true; }

// Hides the second group of each match, if `is_secret` holds for the first and second groups.
std::string hide(std::string_view text, const Regex& regex,
                 bool (*is_secret)(std::string_view, std::string_view)) {
  std::string out;
  size_t copied = 0;
  for (size_t from = 0; const auto match = regex.search(text, from);) {
    from = match->end;
    const std::string_view secret = match->groups[2].value_or("");
    if (!is_secret(match->groups[1].value_or(""), secret)) continue;
    const auto start = static_cast<size_t>(secret.data() - text.data());
    out.append(text.substr(copied, start - copied)).append(kHidden);
    from = copied = start + secret.size();
  }
  return out.append(text.substr(copied));
}

}  // namespace

std::string without_secrets(std::string text) {
  text = mask_secrets(std::move(text));
  static const Regex mask(R"(()(\[hidden:[\w:]+\]))");
  if (text.find("[hidden:") != kNowhere) text = hide(text, mask, always);
  static const Regex credentials(R"((://)([^/@\s]++)@)");
  return hide(text, credentials, always);
}

std::string text_without_keys(std::string text) {
  if (text.size() < 2 * kShortestKey) return mask_secrets(std::move(text));
  // The forms of keys, as their issuers' own scanners know them.
  static const Regex well_known(
      R"((?<![\w-])()((?:sk-|hf_|gh[pousr]_|github_pat_|glpat-|xox[abprs]-|AIza|wandb_v1_)(?=[\w-]*[\dA-Z])[\w-]{16,}+)"
      R"(|(?<=hooks\.slack\.com/services/|discord\.com/api/webhooks/)[\w/-]++)"
      R"(|(?:AKIA|ASIA)[A-Z0-9]{16}\b|eyJ[\w-]{10,}+\.[\w-]{10,}+\.[\w-]++))");
  static const Regex private_key(
      R"((?s)(-----BEGIN [A-Z ]*PRIVATE KEY-----)(.{1,20000}?)(?=-----END ))");
  // A name; a sign, or blanks after an option; an opening quote; and a value that is no code.
  static const Regex setting(
      R"((?<![\w.-])((?:--[\w-]++[ =]|Bearer |[\w.-]++['"]?+\]?+[ \t]*+(?::[ \t]*+str[ \t]*+)?[=:][ \t]*+)['"]?+))"
      R"((?=([^\s'"$<{(\[*&,=][^\s'"(\[{,]*+)(?![(\[{])))");
  // A random-looking word soon after one that speaks of a secret, on its line or after a bracket.
  static const Regex random_word(
      R"((?i)(key|token|secret|passw|login|auth|hooks?\b)(?:[^\n]|(?<=\()\n){0,120}?(?<![\w/+-]))"
      R"((?=[\w/+-]*?(?=(?:[a-z]*\d){2})(?=\d*[a-z])[a-z\d]{16})([\w/+-]{20,}+))");
  text = hide(hide(without_secrets(std::move(text)), well_known, always), private_key, always);
  return hide(hide(text, setting, is_key_in_text), random_word, always);
}

std::string command_without_secrets(std::string command) {
  // A name; '=' or blanks; an opening quote, which may itself be quoted; and the value.
  static const Regex assignment(R"((?<![\w.-])(--[\w.-]++(?=[ =])|[\w.-]++(?==)|Bearer))"
                                R"((?:=|(?: |\\\n)++)(?:'\\''|'"'"'|['"])?+)"
                                R"((?=([^\s'"$-][^\s'"]*+)))");
  return hide(without_secrets(std::move(command)), assignment, is_secret_setting);
}

}  // namespace muster
