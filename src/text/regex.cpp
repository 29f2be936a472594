#include "text/regex.h"

#include <algorithm>
#include <array>
#include <new>

#define PCRE2_CODE_UNIT_WIDTH 8
#include <fmt/core.h>
#include <pcre2.h>

#include "base/errors.h"
#include "text/regex_dialect.h"

namespace muster {
namespace {

// The stack is address space until it is used. PCRE2's default of 32 KiB fails on long lines.
constexpr size_t kFirstStackBytes = 32 << 10;
constexpr size_t kMostStackBytes = 64 << 20;
constexpr uint32_t kMostSteps = 10'000'000;

template <typename T>
using Owned = std::unique_ptr<T, void (*)(T*)>;

template <typename T>
Owned<T> own(T* pointer, void (*release)(T*)) {
  if (pointer == nullptr) throw std::bad_alloc();
  return {pointer, release};
}

PCRE2_SPTR bytes_of(std::string_view text) {
  return reinterpret_cast<PCRE2_SPTR>(text.data() == nullptr ? "" : text.data());
}

std::string message_of(int error) {
  std::array<PCRE2_UCHAR, 256> buffer{};
  pcre2_get_error_message(error, buffer.data(), buffer.size());
  return reinterpret_cast<const char*>(buffer.data());
}

std::string hint_for(int error) {
  switch (error) {
    case PCRE2_ERROR_MISSING_CLOSING_PARENTHESIS:
    case PCRE2_ERROR_UNMATCHED_CLOSING_PARENTHESIS:
      return R"(to match a parenthesis itself, write \( or \))";
    case PCRE2_ERROR_MISSING_SQUARE_BRACKET: return R"(to match a bracket itself, write \[)";
    case PCRE2_ERROR_QUANTIFIER_INVALID:
      return R"(write .* for any text, and \*, \+ or \? for the character itself)";
    case PCRE2_ERROR_END_BACKSLASH:
    case PCRE2_ERROR_UNKNOWN_ESCAPE: return R"(to match a backslash itself, write \\)";
    default: return "patterns are written as for Python's re module";
  }
}

uint32_t options_for(RegexFlags flags, const PcrePattern& pattern) {
  uint32_t options =
      PCRE2_UTF | PCRE2_MATCH_INVALID_UTF | PCRE2_ALT_CIRCUMFLEX | PCRE2_NEVER_BACKSLASH_C;
  if (!pattern.ascii) options |= PCRE2_UCP;
  if (flags.multiline || flags.within_lines) options |= PCRE2_MULTILINE;
  if (flags.dot_all && !flags.within_lines) options |= PCRE2_DOTALL;
  return options;
}

Owned<pcre2_code> compile(std::string_view source, RegexFlags flags) {
  const PcrePattern pattern = translate_python_regex(source, flags.within_lines);
  const auto context = own(pcre2_compile_context_create(nullptr), pcre2_compile_context_free);
  pcre2_set_newline(context.get(), PCRE2_NEWLINE_LF);
  int error = 0;
  size_t offset = 0;
  pcre2_code* code = pcre2_compile(bytes_of(pattern.text), pattern.text.size(),
                                   options_for(flags, pattern), &error, &offset, context.get());
  if (code == nullptr) {
    throw TextError(fmt::format("bad regular expression: {}", message_of(error)), hint_for(error),
                    offset < pattern.origins.size() ? pattern.origins[offset]
                                                    : std::max<size_t>(source.size(), 1) - 1);
  }
  // Where this fails, as it does if memory may not be made executable, PCRE2 interprets instead.
  pcre2_jit_compile(code, PCRE2_JIT_COMPLETE | (flags.growing ? PCRE2_JIT_PARTIAL_HARD : 0));
  return own(code, pcre2_code_free);
}

// What a search writes to. There is one for each thread, which lets threads share a Regex.
class MatchState {
 public:
  static MatchState& of_this_thread() {
    thread_local MatchState state;
    return state;
  }

  // Gives PCRE2's status, which is a match, a partial match or none.
  int search(const pcre2_code& code, uint32_t groups, std::string_view subject, size_t from,
             uint32_t options) {
    if (from > subject.size()) return PCRE2_ERROR_NOMATCH;
    if (pcre2_get_ovector_count(data_.get()) <= groups) data_ = make_data(groups);
    const int status = pcre2_match(&code, bytes_of(subject), subject.size(), from, options,
                                   data_.get(), context_.get());
    if (status >= 0 || status == PCRE2_ERROR_NOMATCH || status == PCRE2_ERROR_PARTIAL) {
      return status;
    }
    throw Error(fmt::format("the pattern takes too much work to match ({})", message_of(status)),
                "avoid a repeat inside a repeat, such as (a+)+, and several .* in a row");
  }

  size_t match_begin() const { return pcre2_get_ovector_pointer(data_.get())[0]; }

  RegexMatch match(uint32_t groups, std::string_view subject) const {
    const size_t* offsets = pcre2_get_ovector_pointer(data_.get());
    RegexMatch result{.begin = offsets[0], .end = offsets[1]};
    result.groups.resize(groups + 1);
    for (std::optional<std::string_view>& group : result.groups) {
      if (offsets[0] != PCRE2_UNSET) group = subject.substr(offsets[0], offsets[1] - offsets[0]);
      offsets += 2;
    }
    return result;
  }

 private:
  MatchState() {
    pcre2_jit_stack_assign(context_.get(), nullptr, stack_.get());
    pcre2_set_match_limit(context_.get(), kMostSteps);
    pcre2_set_heap_limit(context_.get(), kMostStackBytes >> 10);
  }

  static Owned<pcre2_match_data> make_data(uint32_t groups) {
    return own(pcre2_match_data_create(groups + 1, nullptr), pcre2_match_data_free);
  }

  // Null where PCRE2 was built without its JIT compiler.
  Owned<pcre2_jit_stack> stack_{pcre2_jit_stack_create(kFirstStackBytes, kMostStackBytes, nullptr),
                                pcre2_jit_stack_free};
  Owned<pcre2_match_context> context_ =
      own(pcre2_match_context_create(nullptr), pcre2_match_context_free);
  Owned<pcre2_match_data> data_ = make_data(0);
};

}  // namespace

struct Regex::Compiled {
  Owned<pcre2_code> code;
  uint32_t groups = 0;
};

Regex::Regex(std::string_view pattern, RegexFlags flags) {
  Compiled compiled{compile(pattern, flags)};
  pcre2_pattern_info(compiled.code.get(), PCRE2_INFO_CAPTURECOUNT, &compiled.groups);
  compiled_ = std::make_shared<const Compiled>(std::move(compiled));
}

size_t Regex::group_count() const { return compiled_->groups; }

std::optional<size_t> Regex::group_named(std::string_view name) const {
  const int group =
      pcre2_substring_number_from_name(compiled_->code.get(), bytes_of(std::string(name)));
  return group > 0 ? std::optional<size_t>(group) : std::nullopt;
}

std::optional<RegexMatch> Regex::search(std::string_view subject, size_t from) const {
  MatchState& state = MatchState::of_this_thread();
  const auto& [code, groups] = *compiled_;
  if (state.search(*code, groups, subject, from, 0) < 0) return std::nullopt;
  return state.match(groups, subject);
}

std::optional<RegexMatch> Regex::search_so_far(std::string_view subject, size_t& from) const {
  MatchState& state = MatchState::of_this_thread();
  const auto& [code, groups] = *compiled_;
  const int status = state.search(*code, groups, subject, from, PCRE2_PARTIAL_HARD);
  if (status >= 0) return state.match(groups, subject);
  from = std::max(from, status == PCRE2_ERROR_PARTIAL ? state.match_begin() : subject.size());
  return std::nullopt;
}

}  // namespace muster
