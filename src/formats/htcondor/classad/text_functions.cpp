#include <algorithm>
#include <cstring>
#include <functional>
#include <iterator>

#include "base/errors.h"
#include "base/strings.h"
#include "formats/htcondor/classad/functions.h"
#include "text/regex.h"

namespace muster::classad {
namespace {

using Takes = Function::Takes;
using Texts = std::vector<std::string>;

constexpr size_t kAny = SIZE_MAX;

std::string text_or(Arguments args, size_t place, std::string_view otherwise) {
  return place < args.size() ? args[place].text() : std::string(otherwise);
}

// The items of the string list at `place`. Its separators may be given at `separators_place`.
Texts items_of(Arguments args, size_t place, size_t separators_place) {
  const std::string separators = text_or(args, separators_place, ", \t");
  const std::string list = args[place].is_undefined() ? "" : args[place].text();
  Texts items;
  for (size_t from = 0; from < list.size();) {
    const size_t end = std::min(list.find_first_of(separators, from), list.size());
    const std::string_view item = trim(std::string_view(list).substr(from, end - from));
    if (!item.empty()) items.emplace_back(item);
    from = end + 1;
  }
  return items;
}

Value list_of(const Texts& texts) {
  Value::List items;
  std::ranges::transform(texts, std::back_inserter(items), Value::string);
  return Value::list(std::move(items));
}

bool has_item(const Texts& items, const std::string& wanted, bool ignores_case) {
  return ignores_case ? has_name(items, wanted) : std::ranges::find(items, wanted) != items.end();
}

template <bool kIgnoresCase>
Value list_member(Arguments args) {
  for (const Value& value : args) {
    if (value.as_string() == nullptr && !value.is_undefined()) return Value::error();
  }
  if (args[0].is_undefined()) return args[1].is_undefined() ? Value() : Value::boolean(false);
  return Value::boolean(has_item(items_of(args, 1, 2), args[0].text(), kIgnoresCase));
}

template <bool kWantsAll, bool kIgnoresCase>
Value lists_overlap(Arguments args) {
  const Texts first = items_of(args, 0, 2);
  const Texts second = items_of(args, 1, 2);
  const auto is_shared = [&](const auto& item) { return has_item(second, item, kIgnoresCase); };
  return Value::boolean(kWantsAll ? std::ranges::all_of(first, is_shared)
                                  : std::ranges::any_of(first, is_shared));
}

Value over_numbers(std::string_view function, Arguments args) {
  Value::List numbers;
  for (const std::string& item : items_of(args, 0, 1)) {
    const auto whole = parse_integer(item);
    numbers.push_back(whole ? Value::integer(*whole)
                            : call_function("real", {Value::string(item)}));
  }
  return call_function(function, {Value::list(std::move(numbers))});
}

Value concatenate(Arguments args) {
  std::string text;
  for (const Value& value : args) {
    if (value.is_undefined() || value.is_error()) return value;
    text += value.text();
  }
  return Value::string(std::move(text));
}

Value join_values(Arguments args) {
  const Value::List* list = args.size() <= 2 ? args.back().as_list() : nullptr;
  Texts parts;
  for (const Value& value : list != nullptr ? *list : Value::List(args.begin() + 1, args.end())) {
    if (value.is_error()) return value;
    if (!value.is_undefined()) parts.push_back(value.text());
  }
  return Value::string(join(parts, args.size() == 1 ? "" : args[0].text()));
}

Value substring(Arguments args) {
  const std::string* text = args[0].as_string();
  const int64_t* offset = args[1].as_integer();
  const int64_t* length = args.back().as_integer();
  if (text == nullptr || offset == nullptr || length == nullptr) return Value::error();
  const int64_t size = std::ssize(*text);
  const int64_t from = std::clamp<int64_t>(*offset < 0 ? size + *offset : *offset, 0, size);
  const int64_t count = args.size() == 2 ? size : *length < 0 ? size - from + *length : *length;
  return Value::string(text->substr(from, std::max<int64_t>(count, 0)));
}

Value upper_case(Arguments args) {
  std::string text = args[0].text();
  for (char& c : text) c = c >= 'a' && c <= 'z' ? static_cast<char>(c - 'a' + 'A') : c;
  return Value::string(std::move(text));
}

Value sign_of(int order) { return Value::integer(std::clamp(order, -1, 1)); }

int version_order(const Value& a, const Value& b) {
  return ::strverscmp(a.text().c_str(), b.text().c_str());
}

template <typename Relation>
Value versions_are(Arguments args) {
  return Value::boolean(Relation()(version_order(args[0], args[1]), 0));
}

Value version_in_range(Arguments args) {
  return Value::boolean(version_order(args[1], args[0]) <= 0 &&
                        version_order(args[0], args[2]) <= 0);
}

// Without an '@', a user's name is all user, and a slot's all machine.
template <bool kIsUser>
Value split_at_sign(Arguments args) {
  const std::string name = args[0].text();
  const size_t at = name.find('@');
  if (at == std::string::npos) return list_of(kIsUser ? Texts{name, ""} : Texts{"", name});
  return list_of({name.substr(0, at), name.substr(at + 1)});
}

// Gives `error` for a pattern that cannot be used.
Value with_regex(const Value& pattern, const std::string& options,
                 const std::function<Value(const Regex&)>& use) {
  std::string flags = to_lower(options);
  std::erase_if(flags, [](char c) { return std::strchr("imsx", c) == nullptr; });
  try {
    return use(Regex((flags.empty() ? "" : "(?" + flags + ")") + pattern.text()));
  } catch (const Error&) {
    return Value::error();
  }
}

Value any_matches(const Value& pattern, const Texts& subjects, const std::string& options) {
  return with_regex(pattern, options, [&](const Regex& regex) {
    return Value::boolean(std::ranges::any_of(
        subjects, [&](const std::string& subject) { return regex.search(subject).has_value(); }));
  });
}

Value regexp_member(Arguments args) {
  if (args[1].as_list() == nullptr) return Value::error();
  Texts subjects;
  for (const Value& item : *args[1].as_list()) {
    if (item.as_string() == nullptr) return Value::error();
    subjects.push_back(item.text());
  }
  return any_matches(args[0], subjects, text_or(args, 2, ""));
}

void append_filled(std::string& out, std::string_view replacement, const RegexMatch& match) {
  for (size_t i = 0; i < replacement.size(); ++i) {
    if (replacement[i] != '\\' || i + 1 == replacement.size() || !is_digit(replacement[i + 1])) {
      out += replacement[i];
    } else if (const size_t group = replacement[++i] - '0'; group < match.groups.size()) {
      out += match.groups[group].value_or("");
    }
  }
}

// The option "f" keeps the rest of the subject, and "g" takes every match.
Value substitute(Arguments args, std::string_view implied_options) {
  const std::string options = to_lower(text_or(args, 3, "")).append(implied_options);
  const bool keeps_rest = options.find('f') != std::string::npos;
  return with_regex(args[0], options, [&](const Regex& regex) {
    const std::string subject = args[1].text();
    std::string out;
    size_t from = 0;
    while (const auto match = regex.search(subject, from)) {
      if (keeps_rest) out.append(subject, from, match->begin - from);
      append_filled(out, args[2].text(), *match);
      from = match->end;
      if (options.find('g') == std::string::npos || match->begin == match->end) break;
    }
    return Value::string(keeps_rest ? out + subject.substr(from) : out);
  });
}

}  // namespace

const std::vector<Function>& text_functions() {
  static const std::vector<Function> functions = {
      {"string", 1, 1, Takes::kValues, concatenate},
      {"strcat", 0, kAny, Takes::kAnything, concatenate},
      {"join", 1, kAny, Takes::kAnything, join_values},
      {"substr", 2, 3, Takes::kValues, substring},
      {"toUpper", 1, 1, Takes::kValues, upper_case},
      {"toLower", 1, 1, Takes::kValues,
       [](Arguments args) { return Value::string(to_lower(args[0].text())); }},
      {"strcmp", 2, 2, Takes::kValues,
       [](Arguments args) { return sign_of(args[0].text().compare(args[1].text())); }},
      {"stricmp", 2, 2, Takes::kValues,
       [](Arguments args) {
         return sign_of(compare_ignoring_case(args[0].text(), args[1].text()));
       }},
      {"split", 1, 2, Takes::kStrings,
       [](Arguments args) { return list_of(items_of(args, 0, 1)); }},
      {"splitUserName", 1, 1, Takes::kStrings, split_at_sign<true>},
      {"splitSlotName", 1, 1, Takes::kStrings, split_at_sign<false>},

      {"versioncmp", 2, 2, Takes::kValues,
       [](Arguments args) { return sign_of(version_order(args[0], args[1])); }},
      {"versionLT", 2, 2, Takes::kValues, versions_are<std::less<>>},
      {"versionLE", 2, 2, Takes::kValues, versions_are<std::less_equal<>>},
      {"versionEQ", 2, 2, Takes::kValues, versions_are<std::equal_to<>>},
      {"versionGE", 2, 2, Takes::kValues, versions_are<std::greater_equal<>>},
      {"versionGT", 2, 2, Takes::kValues, versions_are<std::greater<>>},
      {"version_in_range", 3, 3, Takes::kValues, version_in_range},

      {"regexp", 2, 3, Takes::kStrings,
       [](Arguments args) { return any_matches(args[0], {args[1].text()}, text_or(args, 2, "")); }},
      {"regexpMember", 2, 3, Takes::kValues, regexp_member},
      {"regexps", 3, 4, Takes::kStrings, [](Arguments args) { return substitute(args, ""); }},
      {"replace", 3, 4, Takes::kStrings, [](Arguments args) { return substitute(args, "f"); }},
      {"replaceAll", 3, 4, Takes::kStrings, [](Arguments args) { return substitute(args, "fg"); }},

      {"stringListMember", 2, 3, Takes::kAnything, list_member<false>},
      {"stringListIMember", 2, 3, Takes::kAnything, list_member<true>},
      {"stringListsIntersect", 2, 3, Takes::kStrings, lists_overlap<false, false>},
      {"stringListSubsetMatch", 2, 3, Takes::kStrings, lists_overlap<true, false>},
      {"stringListISubsetMatch", 2, 3, Takes::kStrings, lists_overlap<true, true>},
      {"stringList_regexpMember", 2, 4, Takes::kStrings,
       [](Arguments args) {
         return any_matches(args[0], items_of(args, 1, 2), text_or(args, 3, ""));
       }},
      {"stringListSize", 1, 2, Takes::kStrings,
       [](Arguments args) { return Value::integer(std::ssize(items_of(args, 0, 1))); }},
      {"stringListSum", 1, 2, Takes::kStrings,
       [](Arguments args) { return over_numbers("sum", args); }},
      {"stringListAvg", 1, 2, Takes::kStrings,
       [](Arguments args) { return over_numbers("avg", args); }},
      {"stringListMin", 1, 2, Takes::kStrings,
       [](Arguments args) { return over_numbers("min", args); }},
      {"stringListMax", 1, 2, Takes::kStrings,
       [](Arguments args) { return over_numbers("max", args); }},
  };
  return functions;
}

}  // namespace muster::classad
