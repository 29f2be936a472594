#include "base/secrets.h"

#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <set>

#include <fmt/core.h>

#include "base/errors.h"
#include "base/strings.h"

namespace muster {
namespace {

// A shorter value, such as "true", is too likely to stand elsewhere by chance.
constexpr size_t kShortestSecret = 6;
constexpr std::string_view kMaskStart = "[hidden:";
constexpr std::string_view kQuotedMark = ":quoted";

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

// Whether a name is about a language model's tokens, as "max_token" and "pad_token" are.
bool is_about_words(std::string_view words) {
  return std::ranges::any_of(
      std::initializer_list<std::string_view>{"max_", "min_", "n_", "no_", "num_", "use_", "bos_",
                                              "eos_", "pad_", "unk_", "cls_", "sep_", "mask_"},
      [&](std::string_view start) { return words.starts_with(start); });
}

std::string quoted_form(const std::string& value) { return replace_all(value, "'", "'\\''"); }

// Whether `url` holds a password, as "postgres://me:secret@host" does.
bool has_password(std::string_view url) {
  const size_t start = url.find("://");
  const size_t end = start == kNowhere ? kNowhere : url.find_first_of("@/ ", start + 3);
  return end != kNowhere && url[end] == '@' && url.find(':', start + 3) < end;
}

bool is_secret_variable(const std::string& name, const std::string& value) {
  if (value.size() < kShortestSecret || !is_identifier(name)) return false;
  // A variable such as SSH_AUTH_SOCK only says where a secret is.
  const bool is_place = value.starts_with('/') && ::access(value.c_str(), F_OK) == 0;
  const bool holds_headers = name.ends_with("_HEADERS") && value.starts_with('{');
  return has_password(value) || holds_headers ||
         (is_secret_name(name) && !is_about_words(to_lower(name)) && !is_place);
}

std::vector<Secret>& known_secrets() {
  static std::vector<Secret> secrets = [] {
    std::vector<Secret> found;
    for (char** entry = environ; *entry != nullptr; ++entry) {
      const std::string_view text = *entry;
      const std::string name(text.substr(0, text.find('=')));
      const std::string value(text.substr(std::min(name.size() + 1, text.size())));
      if (is_secret_variable(name, value)) found.push_back({name, value});
    }
    std::ranges::stable_sort(found, std::greater(), [](auto& one) { return one.value.size(); });
    return found;
  }();
  return secrets;
}

std::string mask(std::string text, bool only_variables) {
  for (const auto& [name, value, is_variable] : known_secrets()) {
    if (only_variables && !is_variable) continue;
    if (text.find(value) != kNowhere)
      text = replace_all(std::move(text), value, fmt::format("{}{}]", kMaskStart, name));
    if (value.find('\'') == kNowhere) continue;
    text = replace_all(std::move(text), quoted_form(value),
                       fmt::format("{}{}{}]", kMaskStart, name, kQuotedMark));
  }
  return text;
}

std::string unmask(std::string text, bool is_required) {
  for (size_t at = 0; (at = text.find(kMaskStart, at)) != kNowhere; ++at) {
    const size_t start = at + kMaskStart.size();
    const size_t end = text.find(']', start);
    if (end == kNowhere) break;
    std::string name = text.substr(start, end - start);
    const bool is_quoted = name.ends_with(kQuotedMark);
    if (is_quoted) name.resize(name.size() - kQuotedMark.size());
    if (const char* value = std::getenv(name.c_str()); value != nullptr && *value != '\0') {
      const std::string secret = is_quoted ? quoted_form(value) : value;
      text.replace(at, end + 1 - at, secret);
      at += secret.size() - 1;
    } else if (is_required) {
      throw UsageError(fmt::format("this needs the secret in {}, which is not set", name),
                       "a run does not store it; export it again");
    }
  }
  return text;
}

}  // namespace

bool is_secret_name(std::string_view name) {
  const std::string words = snake_case(name);
  return words.ends_with("_pwd") || std::ranges::any_of(split(words, '_'), is_secret_word);
}

bool is_sure_secret_name(std::string_view name) {
  const bool is_option = name.starts_with("--");
  const std::string words = snake_case(name.substr(is_option ? 2 : 0));
  return !is_about_words(words) &&
         (ends_like_secret(words) || (is_option && is_secret_word(split(words, '_').back())));
}

const std::vector<Secret>& own_secrets() { return known_secrets(); }

void remember_secret(const std::string& name, const std::string& value) {
  std::vector<Secret>& secrets = known_secrets();
  if (std::ranges::count(secrets, value, &Secret::value) > 0) return;
  const auto is_shorter = [&](const Secret& other) { return other.value.size() < value.size(); };
  secrets.insert(std::ranges::find_if(secrets, is_shorter), {name, value, false});
}

std::string mask_secrets(std::string text) { return mask(std::move(text), false); }
std::string mask_variables(std::string text) { return mask(std::move(text), true); }

std::string unmask_secrets(std::string text) { return unmask(std::move(text), false); }
std::string require_secrets(std::string text) { return unmask(std::move(text), true); }

}  // namespace muster
