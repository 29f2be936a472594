#include "probe/provenance/secrets.h"

#include <algorithm>
#include <set>
#include <vector>

#include "base/strings.h"
#include "os/process.h"
#include "text/regex.h"

namespace muster {
namespace {

// A shorter value, such as "true", is too likely to stand elsewhere by chance.
constexpr size_t kShortestSecret = 6;

// Below this length, what follows a name is hidden only if the name leaves little doubt.
constexpr size_t kShortestDoubtfulSecret = 8;

bool ends_like_secret(std::string_view word) {
  const auto ends_it = [&](std::string_view end) { return word.ends_with(end); };
  return std::ranges::any_of(
      std::initializer_list<std::string_view>{"apikey", "api_key", "credential", "credentials",
                                              "passphrase", "passwd", "password", "secret",
                                              "token"},
      ends_it);
}

bool is_secret_word(std::string_view word) {
  static const std::set<std::string_view> words = {
      "auth", "authorization", "cookie", "dsn", "jwt", "key", "pass", "pat", "pw", "webhook"};
  return words.contains(word) || ends_like_secret(word);
}

std::string words_of_name(std::string_view name) {
  return replace_all(replace_all(to_lower(name), "-", "_"), ".", "_");
}

// A short value is hidden after "--token", but not after "--token-budget", "--max-token" or "key=".
bool is_secret_setting(std::string_view name, std::string_view value) {
  if (value.size() >= kShortestDoubtfulSecret) return name == "Bearer" || is_secret_name(name);
  if (is_one_of(value.front(), "\\;&|<>)")) return false;  // The option was a switch.
  const bool is_option = name.starts_with("--");
  const std::string words = words_of_name(name.substr(is_option ? 2 : 0));
  for (const char* start :
       {"max_", "min_", "n_", "no_", "num_", "use_", "bos_", "eos_", "pad_", "unk_"}) {
    if (words.starts_with(start)) return false;
  }
  return ends_like_secret(words) || (is_option && is_secret_word(split(words, '_').back()));
}

const std::vector<std::string>& own_secrets() {
  static const std::vector<std::string> secrets = [] {
    std::vector<std::string> values;
    for (const std::string& entry : os::environment()) {
      const size_t equals = entry.find('=');
      std::string value = entry.substr(equals + 1);
      if (value.size() >= kShortestSecret && is_secret_name(entry.substr(0, equals))) {
        values.push_back(std::move(value));
      }
    }
    std::ranges::sort(values, std::greater(), &std::string::size);  // One may hold another.
    return values;
  }();
  return secrets;
}

// The second group of each match is hidden, if `is_secret` says so of the first and of it.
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

bool is_secret_name(std::string_view name) {
  const std::string words = words_of_name(name);
  return words.ends_with("_pwd") || std::ranges::any_of(split(words, '_'), is_secret_word);
}

std::string without_secrets(std::string text) {
  for (const std::string& secret : own_secrets()) text = replace_all(text, secret, kHidden);
  static const Regex credentials(R"((://)([^/@\s]++)@)");
  return hide(text, credentials, [](std::string_view, std::string_view) { return true; });
}

std::string command_without_secrets(std::string command) {
  // A name; '=' or blanks; an opening quote, which may itself be quoted; and the value.
  static const Regex assignment(R"((?<![\w.-])(--[\w.-]++(?=[ =])|[\w.-]++(?==)|Bearer))"
                                R"((?:=|(?: |\\\n)++)(?:'\\''|'"'"'|['"])?+)"
                                R"((?=([^\s'"$-][^\s'"]*+)))");
  return hide(without_secrets(std::move(command)), assignment, is_secret_setting);
}

}  // namespace muster
