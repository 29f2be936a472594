#include "worker/launchers.h"

#include <algorithm>
#include <span>

#include "base/strings.h"
#include "os/path.h"

namespace muster {
namespace {

using WordSpan = std::span<const std::string_view>;

// "--flag=N" gives two words, and a comment none.
std::vector<std::string_view> shell_words_of(const std::vector<std::string>& argv) {
  constexpr std::string_view kBetween = " \t\n\\'\"";
  std::vector<std::string_view> words;
  for (const std::string_view text : argv) {
    for (size_t at = text.find_first_not_of(kBetween); at != kNowhere;) {
      const bool is_comment = text[at] == '#' && (at == 0 || is_space(text[at - 1]));
      const size_t end = text.find_first_of(is_comment ? "\n" : kBetween, at);
      const std::string_view word = text.substr(at, end - at);
      const size_t equals = word.starts_with('-') ? word.find('=') : kNowhere;
      if (!is_comment) words.push_back(word.substr(0, equals));
      if (equals != kNowhere && equals + 1 < word.size()) words.push_back(word.substr(equals + 1));
      at = text.find_first_not_of(kBetween, end);
    }
  }
  return words;
}

bool takes_two_values(std::string_view option) {
  return option.ends_with("mca") || option == "-env" || option == "-genv";
}

// The value of -n among a launcher's options, which end where its program begins.
std::optional<std::string_view> ranks_option_in(WordSpan words) {
  for (size_t at = 0; at + 1 < words.size(); ++at) {
    const std::string_view word = words[at];
    if (word == "-n" || word == "-np" || word == "--np" || word == "--ntasks") return words[at + 1];
    if (word.size() > 2 && word.starts_with("-n") && is_digit(word[2])) return word.substr(2);
    const bool may_be_value = at > 0 && words[at - 1].starts_with('-');
    if (!word.starts_with('-') && !may_be_value) break;
    const bool is_joined = words[at + 1].find('=') != kNowhere;  // As in "-genv A=1".
    if (word.starts_with('-') && takes_two_values(word) && !is_joined) at += 2;
  }
  return std::nullopt;
}

}  // namespace

int processes_on_node(const std::vector<std::string>& argv, const Request& request) {
  const std::vector<std::string_view> words = shell_words_of(argv);
  const bool has_ranks = request.ranks > 0 || request.nodes > 1;
  const int unknown = request.gpu.is_wanted() ? request.gpu.count : std::max(request.cpus, 2);
  int64_t most = std::max(request.ranks, 1);
  for (size_t at = 0; at + 1 < words.size(); ++at) {
    const std::string_view name = os::name_of(words[at]);
    const WordSpan rest = WordSpan(words).subspan(at + 1);
    std::string_view count = "1";
    if (name == "--nproc_per_node" || name == "--nproc-per-node") {
      count = rest.front();
    } else if (!has_ranks && (name == "mpirun" || name == "mpiexec" || name == "srun")) {
      count = ranks_option_in(rest).value_or(name == "srun" ? "1" : "");
    }
    most = std::max(most, parse_integer(count).value_or(unknown));
  }
  return static_cast<int>(std::min<int64_t>(most, INT32_MAX));
}

}  // namespace muster
