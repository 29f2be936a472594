#include "text/python/interpolation.h"

#include <algorithm>

#include <fmt/core.h>

#include "base/strings.h"
#include "base/unicode.h"
#include "text/python/arithmetic.h"
#include "text/python/containers.h"
#include "text/python/failure.h"
#include "text/python/format_spec.h"

namespace muster::python {
namespace {

// Removes and gives what comes before the first of `stops`, or all of `text`.
std::string_view take_until(std::string_view& text, std::string_view stops) {
  const std::string_view taken = text.substr(0, text.find_first_of(stops));
  text.remove_prefix(taken.size());
  return taken;
}

bool take(std::string_view& text, std::string_view prefix) {
  if (!text.starts_with(prefix)) return false;
  text.remove_prefix(prefix.size());
  return true;
}

// Takes the format that follows a '%' and its key.
FormatSpec take_percent_spec(std::string_view& text) {
  FormatSpec spec{.align = '>'};
  while (const char flag = take_one_of(text, "-+ #0")) {
    if (flag == '-') spec.align = '<';
    if (flag == '+' || (flag == ' ' && spec.sign == '\0')) spec.sign = flag;
    if (flag == '#') spec.alternate = true;
    if (flag == '0') spec.zero_padded = true;
  }
  spec.zero_padded = spec.zero_padded && spec.align != '<';
  if (spec.zero_padded) spec.align = '=';
  spec.width = take_count(text).value_or(0);
  if (take(text, ".")) spec.precision = take_count(text).value_or(0);
  spec.type = take_one_of(text, "cdeEfFgGiorsuxX");
  if (spec.type == 'i' || spec.type == 'u') spec.type = 'd';
  if (spec.type == '\0') {
    fail("a '%' in the pattern is not followed by a format",
         "formats look like %s, %04d or %.3f; write %% for a percent sign");
  }
  return spec;
}

std::string format_percent(Value value, FormatSpec spec) {
  if (spec.type == 's' || spec.type == 'r' || spec.type == 'c') {
    FormatSpec plain{.align = spec.align == '<' ? '<' : '>', .width = spec.width};
    if (spec.type != 'c') {
      plain.precision = spec.precision;
      value = Value::string(spec.type == 's' ? value.text() : value.repr());
    } else if (!value.is_string() || count_characters(value.as_string()) != 1) {
      plain.type = 'c';
    }
    return format_value(value, plain);
  }
  if (spec.type == 'd' && value.type() == Value::Type::kFloat) {
    value = Value::integer(truncated(value.as_float()));
  }
  if (spec.type == 'd' || spec.type == 'o' || spec.type == 'x' || spec.type == 'X') {
    spec.least_digits = spec.precision.value_or(0);
    spec.precision.reset();
  }
  return format_value(value, spec);
}

[[noreturn]] void fail_too_few(size_t given) {
  fail(fmt::format("the pattern needs more than the {} given",
                   count_of(static_cast<int64_t>(given), "value")));
}

class BraceFiller {
 public:
  BraceFiller(std::span<const Value> positional, const Value& named, Budget& budget)
      : positional_(positional), named_(named), budget_(budget) {}

  std::string fill(std::string_view pattern) {
    std::string out;
    while (!pattern.empty()) {
      if (take(pattern, "{{")) {
        out += '{';
      } else if (take(pattern, "}}")) {
        out += '}';
      } else if (take(pattern, "{")) {
        out += take_field(pattern, /*nested=*/false);
      } else if (take(pattern, "}")) {
        fail_unbalanced();
      } else {
        out += take_until(pattern, "{}");
      }
      check_text_length(out.size());
    }
    return out;
  }

 private:
  enum class Numbering { kUndecided, kAutomatic, kManual };

  [[noreturn]] static void fail_unbalanced() {
    fail("the pattern has a brace that is not part of a field",
         "fields look like {}, {0} or {name:.3f}; double a brace to get the brace itself");
  }

  // Takes and fills the field after a '{', up to and including its '}'.
  std::string take_field(std::string_view& text, bool nested) {
    Value value = take_subject(text);
    budget_.read(value);
    if (take(text, "!r")) {
      value = Value::string(value.repr());
    } else if (take(text, "!s")) {
      value = Value::string(value.text());
    }
    std::string spec;
    if (take(text, ":")) {
      spec = take_until(text, "{}");
      while (!nested && take(text, "{")) {
        spec += take_field(text, /*nested=*/true);
        spec += take_until(text, "{}");
        check_text_length(spec.size());
      }
    }
    if (!take(text, "}")) fail_unbalanced();
    std::string formatted = format_value(value, spec);
    budget_.spend(formatted.size() / kBytesPerStep);
    return formatted;
  }

  // An argument, and any `.key` and `[index]` after it.
  Value take_subject(std::string_view& text) {
    constexpr std::string_view kNameEnds = ".[!:{}";
    Value value = argument(take_until(text, kNameEnds));
    while (const char opener = take_one_of(text, ".[")) {
      const std::string_view key = take_until(text, opener == '.' ? kNameEnds : "]");
      if (opener == '[' && !take(text, "]")) fail_unbalanced();
      value = item_at(value, index_or_name(key), budget_);
    }
    return value;
  }

  static Value index_or_name(std::string_view text) {
    const bool digits = std::all_of(text.begin(), text.end(), is_digit);
    const std::optional<int64_t> index = digits ? parse_integer(text) : std::nullopt;
    return index ? Value::integer(*index) : Value::string(std::string(text));
  }

  Value argument(std::string_view name) {
    if (name.empty()) return numbered(next_++, Numbering::kAutomatic);
    const Value key = index_or_name(name);
    if (key.is_integral()) return numbered(key.as_integer(), Numbering::kManual);
    if (const Value* found = named_.lookup(key)) return *found;
    fail(fmt::format("the pattern needs a value for {}", excerpt(key)),
         fmt::format("pass it by name, as in format({}=1)", excerpt(name)));
  }

  Value numbered(size_t index, Numbering numbering) {
    if (numbering_ != Numbering::kUndecided && numbering_ != numbering) {
      fail("the pattern mixes {} with numbered fields", "number all of them or none");
    }
    numbering_ = numbering;
    if (index >= positional_.size()) fail_too_few(positional_.size());
    return positional_[index];
  }

  std::span<const Value> positional_;
  const Value& named_;
  Budget& budget_;
  Numbering numbering_ = Numbering::kUndecided;
  size_t next_ = 0;
};

}  // namespace

std::string fill_percents(std::string_view pattern, const Value& arguments, Budget& budget) {
  budget.spend(pattern.size());
  const std::span<const Value> values = arguments.type() == Value::Type::kTuple
                                            ? std::span(arguments.items())
                                            : std::span(&arguments, 1);
  size_t used = 0;
  std::string out;
  while (true) {
    out += take_until(pattern, "%");
    if (!take(pattern, "%")) break;
    if (take(pattern, "%")) {
      out += '%';
      continue;
    }
    Value value;
    if (take(pattern, "(")) {
      if (!arguments.is_dict()) fail("a pattern with %(name) needs a dict");
      value = attribute(arguments, Value::string(std::string(take_until(pattern, ")"))));
      take(pattern, ")");
    } else {
      if (used == values.size()) fail_too_few(used);
      value = values[used++];
    }
    budget.read(value);
    out += format_percent(std::move(value), take_percent_spec(pattern));
    check_text_length(out.size());
  }
  if (used < values.size() && !arguments.is_dict()) {
    fail(fmt::format("the pattern uses {} of the {} given", used,
                     count_of(static_cast<int64_t>(values.size()), "value")),
         "after a string, '%' fills in a pattern; for a remainder, convert with int() first");
  }
  return out;
}

std::string fill_braces(std::string_view pattern, std::span<const Value> positional,
                        const Value& named, Budget& budget) {
  budget.spend(pattern.size());
  return BraceFiller(positional, named, budget).fill(pattern);
}

}  // namespace muster::python
