#include "formats/htcondor/expander.h"

#include <algorithm>

#include "base/digest.h"
#include "base/mistake.h"
#include "base/strings.h"
#include "base/units.h"
#include "formats/htcondor/machine.h"
#include "formats/htcondor/macro_functions.h"

namespace muster::htcondor {
namespace {

using classad::is_same_name;

constexpr size_t kLongestValue = 1 << 20;
constexpr int64_t kMostWork = 20'000'000;  // Bytes looked at for one value.
constexpr int64_t kWorkPerText = 100;
constexpr int kDeepest = 200;

// HTCondor takes `$(name:default)` for a macro only if the default has nothing else.
bool can_be_default(std::string_view text) {
  return std::ranges::all_of(
      text, [](char c) { return is_word_character(c) || is_one_of(c, "./\\:,$() "); });
}

}  // namespace

struct Expander::Reference {
  std::string_view whole;
  std::string_view function;  // Empty for a macro.
  std::string_view body;
};

std::optional<Expander::Reference> Expander::reference_at(std::string_view text) {
  size_t open = 1;
  while (open < text.size() && is_word_character(text[open])) ++open;
  if (open == text.size() || text[open] != '(') return std::nullopt;
  int depth = 0;
  for (size_t at = open; at < text.size(); ++at) {
    ++work_;
    depth += text[at] == '(' ? 1 : text[at] == ')' ? -1 : 0;
    if (depth > 0) continue;
    return Reference{text.substr(0, at + 1), text.substr(1, open - 1),
                     text.substr(open + 1, at - open - 1)};
  }
  return std::nullopt;
}

void Expander::begin(std::string_view stream) {
  open_.clear();
  only_ = {};
  depth_ = 0;
  work_ = 0;
  stream_ = stream;
  draws_ = 0;
}

std::string Expander::expand(std::string_view text, const SourceSpan& span) {
  begin(text);
  std::string out;
  append(out, text, span);
  return out;
}

std::string Expander::expand(const Macro& macro) {
  begin(macro.name);
  std::string out;
  append_value(out, macro);
  return out;
}

std::string Expander::with_earlier_value(const Macro& macro) {
  begin(macro.name);
  only_ = macro.name;
  std::string out;
  append(out, macro.text, macro.span);
  return out;
}

void Expander::append(std::string& out, std::string_view text, const SourceSpan& span) {
  if (++depth_ > kDeepest)
    throw Mistake(span, fmt::format("macros are nested over {} deep here", kDeepest));
  work_ += kWorkPerText;
  while (!text.empty() && work_ <= kMostWork) {
    const size_t dollar = std::min(text.find('$'), text.size());
    out += text.substr(0, dollar);
    text.remove_prefix(dollar);
    if (text.empty()) break;

    const bool is_for_later = text.starts_with("$$");
    const auto reference = is_for_later ? std::nullopt : reference_at(text);
    const bool is_replaced =
        reference && (reference->function.empty() ? append_macro(out, *reference, span)
                                                  : append_call(out, *reference, span));
    const size_t taken = is_replaced ? reference->whole.size() : is_for_later ? 2 : 1;
    if (!is_replaced) out += text.substr(0, taken);

    text.remove_prefix(taken);
    if (out.size() > kLongestValue) break;
  }
  if (out.size() > kLongestValue || work_ > kMostWork) {
    throw Mistake(span, "this grows beyond all use as its macros are expanded",
                  "a value may have at most 1 MiB");
  }
  --depth_;
}

std::string_view Expander::text_of(const Macro& macro) const {
  const bool is_column = macro.column && *macro.column < position_.columns.size();
  return is_column ? position_.columns[*macro.column] : macro.text;
}

void Expander::append_value(std::string& out, const Macro& macro) {
  if (const auto first = std::ranges::find(open_, &macro); first != open_.end()) {
    std::string circle;
    for (auto link = first; link != open_.end(); ++link) circle += (*link)->name + " -> ";
    throw Mistake(open_.back()->span,
                  fmt::format("the macro '{}' needs itself: {}{}", macro.name, circle, macro.name),
                  "macros are expanded at 'queue', with the last value of each");
  }
  const std::string_view text = text_of(macro);
  if (!only_.empty()) {
    out += text;
    return;
  }
  open_.push_back(&macro);
  append(out, text, macro.span);
  open_.pop_back();
}

bool Expander::is_defined(std::string_view name) const {
  const Macro* macro = macros_.use(name, moment_);
  return macro != nullptr ? !text_of(*macro).empty() : built_in(name).has_value();
}

bool Expander::append_named(std::string& out, std::string_view name) {
  if (const Macro* macro =
          only_.empty() ? macros_.use(name, moment_) : macros_.find(name, moment_)) {
    append_value(out, *macro);
    return !text_of(*macro).empty();
  }
  const auto value = built_in(name);
  out += value.value_or("");
  return value.has_value();
}

bool Expander::append_macro(std::string& out, const Reference& reference, const SourceSpan& span) {
  const size_t colon = std::min(reference.body.find(':'), reference.body.size());
  const std::string_view fallback =
      reference.body.substr(std::min(colon + 1, reference.body.size()));
  std::string_view name = reference.body.substr(0, colon);
  std::string composed;
  if (only_.empty() && name.find('$') != std::string_view::npos) {
    append(composed, name, span);
    name = composed;
  }
  if (!is_macro_name(name) || (!only_.empty() && !is_same_name(name, only_))) return false;
  if (!can_be_default(fallback)) {
    diagnostics_
        .warning(span.narrowed(reference.whole, 0, reference.whole.size()),
                 "HTCondor leaves '{}' as it is", reference.whole)
        .hint(fmt::format("a default may have only letters, digits, blanks and _ . , : / \\; put "
                          "it in a macro, and write $({}:$(that))",
                          name));
    return false;
  }
  if (!append_named(out, name)) append(out, fallback, span);
  return true;
}

bool Expander::append_call(std::string& out, const Reference& reference, const SourceSpan& span) {
  const MacroFunction function = find_macro_function(reference.function);
  if (function == nullptr) return false;
  const std::string_view only = only_;
  if (!only.empty() &&
      (reference.function == "ENV" || !is_same_name(split(reference.body, ',').front(), only)))
    return false;
  only_ = {};
  std::string body;
  append(body, reference.body, span);
  try {
    out += function({reference.function, body, *this});
  } catch (const UsageError& error) {
    throw Mistake(span.narrowed(reference.whole, 0, reference.whole.size()),
                  fmt::format("{}: {}", reference.whole, error.what()), error.hint());
  }
  only_ = only;
  return true;
}

std::optional<std::string> Expander::value_of(std::string_view name) {
  std::string value;
  return append_named(value, name) ? std::optional(value) : std::nullopt;
}

uint64_t Expander::draw_below(uint64_t limit) {
  Digester digester;
  digester.add(submission_.seed).add(position_.identity).add(to_lower(stream_)).add(++draws_);
  return digester.value() % limit;
}

std::optional<std::string> Expander::built_in(std::string_view name) const {
  const auto is = [&](std::string_view first, std::string_view second = {}) {
    return is_same_name(name, first) || is_same_name(name, second);
  };
  if (name.empty()) return std::nullopt;
  const int64_t cluster = submission_.cluster + position_.cluster;
  if (is("Process", "ProcId")) return std::to_string(position_.process);
  if (is("Cluster", "ClusterId")) return std::to_string(cluster);
  if (is("ItemIndex", "Row")) return std::to_string(position_.item);
  if (is("Step")) return std::to_string(position_.step);
  if (is("JobId")) return fmt::format("{}.{}", cluster, position_.process);
  if (is("DOLLAR")) return "$";
  if (is("SUBMIT_FILE")) return submission_.file;
  if (is("SUBMIT_TIME")) return std::to_string(submission_.time);
  const Timestamp submitted{std::chrono::seconds(submission_.time)};
  if (is("YEAR")) return local_time(submitted, "%Y");
  if (is("MONTH")) return local_time(submitted, "%m");
  if (is("DAY")) return local_time(submitted, "%d");
  if (is("IsLinux")) return "1";
  if (is("IsWindows")) return "0";
  if (const classad::Expression fact = platform_ad().find(name)) return fact->value.text();
  return std::nullopt;
}

}  // namespace muster::htcondor
