#include "formats/htcondor/classad/functions.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdlib>
#include <random>

#include "formats/htcondor/classad/expression.h"
#include "formats/htcondor/classad/operators.h"

namespace muster::classad {
namespace {

using Takes = Function::Takes;

Value real_of(Arguments args) {
  const std::string* text = args[0].as_string();
  if (text == nullptr) return args[0].number() ? Value::real(*args[0].number()) : Value::error();
  char* end = nullptr;
  const double number = std::strtod(text->c_str(), &end);
  return end != text->c_str() ? Value::real(number) : Value::error();
}

Value rounded(Arguments args, double (*round)(double)) {
  if (args[0].as_integer() != nullptr) return args[0];
  const auto number = real_of(args).number();
  const auto whole = number ? Value::real(round(*number)).whole_number() : std::nullopt;
  return whole ? Value::integer(*whole) : Value::error();
}

Value boolean_of(Arguments args) {
  if (const std::string* text = args[0].as_string()) {
    const bool is_true = is_same_name(*text, "true");
    return is_true || is_same_name(*text, "false") ? Value::boolean(is_true) : Value();
  }
  return args[0].truth() ? Value::boolean(args[0].is_true()) : Value::error();
}

Value power(Arguments args) {
  const auto base = real_of({args[0]}).number();
  const auto exponent = real_of({args[1]}).number();
  if (!base || !exponent) return Value::error();
  Value result = Value::real(std::pow(*base, *exponent));
  const bool is_whole =
      args[0].as_integer() != nullptr && args[1].as_integer() != nullptr && *exponent >= 0;
  return is_whole && result.whole_number() ? Value::integer(*result.whole_number()) : result;
}

// The next multiple of a step; or the first of a list that is enough, and else a multiple of its
// last.
Value quantize(Arguments args) {
  const Value::List* list = args[1].as_list();
  const auto number = real_of({args[0]}).number();
  if (!number) return Value::error();
  if (list != nullptr && list->empty()) return args[0];
  for (const Value& item : list != nullptr ? *list : Value::List()) {
    if (!item.number() || item.number() >= number) return item.number() ? item : Value::error();
  }
  const Value& last = list != nullptr ? list->back() : args[1];
  const auto step = real_of({last}).number();
  if (!step) return Value::error();
  if (*step == 0) return args[0];
  Value result = Value::real(std::ceil(*number / *step) * *step);
  const bool is_whole = args[0].as_integer() != nullptr && last.as_integer() != nullptr;
  return is_whole ? rounded({result}, std::rint) : result;
}

Value random_below(Arguments args) {
  static std::mt19937_64 engine(std::random_device{}());
  const double limit = args.empty() ? 1 : args[0].number().value_or(0);
  if (!(limit > 0)) return Value::error();
  const Value drawn = Value::real(std::uniform_real_distribution<>(0, limit)(engine));
  return !args.empty() && args[0].as_integer() != nullptr ? rounded({drawn}, std::floor) : drawn;
}

// Skips undefined items. `op` is "+", or the comparison that the best item wins.
Value fold(Arguments args, std::string_view op) {
  if (args[0].as_list() == nullptr) return Value::error();
  Value result;
  bool has_real = false;
  for (const Value& item : *args[0].as_list()) {
    if (item.is_undefined()) continue;
    if (!item.number()) return Value::error();
    has_real |= item.as_real() != nullptr;
    if (result.is_undefined()) {
      result = item;
    } else if (op == "+") {
      result = apply_binary(op, result, item);
    } else {
      result = apply_binary("+", apply_binary(op, item, result).is_true() ? item : result,
                            Value::integer(0));
    }
  }
  if (result.is_undefined() && op == "+") return Value::integer(0);
  return has_real ? real_of({result}) : result;
}

Value average(Arguments args) {
  Value sum = fold(args, "+");
  if (sum.is_error()) return sum;
  const Value::List& items = *args[0].as_list();
  const auto count = std::ssize(items) - std::ranges::count_if(items, &Value::is_undefined);
  return count == 0 ? sum : apply_binary("/", sum, Value::real(static_cast<double>(count)));
}

Value has_member(Arguments args, std::string_view op) {
  if (args[1].is_undefined()) return {};
  const Value::List* items = args[1].as_list();
  if (items == nullptr || args[0].as_list() != nullptr) return Value::error();
  return Value::boolean(std::ranges::any_of(
      *items, [&](const Value& item) { return apply_binary(op, item, args[0]).is_true(); }));
}

Value compare_each(Arguments args, bool must_all_hold) {
  const std::string op = args[0].text();
  const Value::List* items = args[1].as_list();
  constexpr auto kComparisons = std::to_array({"<", "<=", "==", "!=", ">", ">=", "=?=", "=!="});
  if (items == nullptr || std::ranges::count(kComparisons, op) == 0) return Value::error();
  const auto holding = std::ranges::count_if(
      *items, [&](const Value& item) { return apply_binary(op, item, args[2]).is_true(); });
  return Value::boolean(must_all_hold ? holding == std::ssize(*items) : holding > 0);
}

Value size_of(Arguments args) {
  if (const std::string* text = args[0].as_string()) return Value::integer(std::ssize(*text));
  if (const Value::List* items = args[0].as_list()) return Value::integer(std::ssize(*items));
  const Ad* record = args[0].as_record();
  return record != nullptr ? Value::integer(std::ssize(record->attributes())) : Value::error();
}

template <auto kTest>
Function type_test(std::string_view name) {
  return {name, 1, 1, Takes::kAnything,
          [](Arguments args) { return Value::boolean(static_cast<bool>((args[0].*kTest)())); }};
}

const std::vector<Function>& value_functions() {
  static const std::vector<Function> functions = {
      type_test<&Value::is_undefined>("isUndefined"),
      type_test<&Value::is_error>("isError"),
      type_test<&Value::as_boolean>("isBoolean"),
      type_test<&Value::as_integer>("isInteger"),
      type_test<&Value::as_real>("isReal"),
      type_test<&Value::as_string>("isString"),
      type_test<&Value::as_list>("isList"),
      type_test<&Value::as_record>("isClassAd"),
      {"debug", 1, 1, Takes::kAnything, [](Arguments args) { return args[0]; }},
      {"bool", 1, 1, Takes::kValues, boolean_of},
      {"real", 1, 1, Takes::kValues, real_of},
      {"int", 1, 1, Takes::kValues, [](Arguments args) { return rounded(args, std::trunc); }},
      {"floor", 1, 1, Takes::kAnything, [](Arguments args) { return rounded(args, std::floor); }},
      {"ceiling", 1, 1, Takes::kAnything, [](Arguments args) { return rounded(args, std::ceil); }},
      {"ceil", 1, 1, Takes::kAnything, [](Arguments args) { return rounded(args, std::ceil); }},
      {"round", 1, 1, Takes::kAnything, [](Arguments args) { return rounded(args, std::rint); }},
      {"pow", 2, 2, Takes::kAnything, power},
      {"quantize", 2, 2, Takes::kAnything, quantize},
      {"random", 0, 1, Takes::kAnything, random_below},
      {"sum", 1, 1, Takes::kValues, [](Arguments args) { return fold(args, "+"); }},
      {"min", 1, 1, Takes::kValues, [](Arguments args) { return fold(args, "<"); }},
      {"max", 1, 1, Takes::kValues, [](Arguments args) { return fold(args, ">"); }},
      {"avg", 1, 1, Takes::kValues, average},
      {"size", 1, 1, Takes::kValues, size_of},
      {"member", 2, 2, Takes::kValues, [](Arguments args) { return has_member(args, "=="); }},
      {"identicalMember", 2, 2, Takes::kAnything,
       [](Arguments args) { return has_member(args, "=?="); }},
      {"anyCompare", 3, 3, Takes::kValues,
       [](Arguments args) { return compare_each(args, false); }},
      {"allCompare", 3, 3, Takes::kValues, [](Arguments args) { return compare_each(args, true); }},
  };
  return functions;
}

Value call_checked(const Function& function, Arguments args) {
  if (args.size() < function.least || args.size() > function.most) return Value::error();
  if (function.takes == Takes::kAnything) return function.call(args);
  const bool has_error = std::ranges::any_of(args, &Value::is_error);
  if (has_error && function.takes == Takes::kStrings) return Value::error();
  if (std::ranges::any_of(args, &Value::is_undefined)) return {};
  if (has_error) return Value::error();
  const auto is_string = [](const Value& value) { return value.as_string() != nullptr; };
  const bool fits = function.takes != Takes::kStrings || std::ranges::all_of(args, is_string);
  return fits ? function.call(args) : Value::error();
}

}  // namespace

Value call_function(std::string_view name, const Value::List& arguments) {
  for (const auto* table : {&value_functions(), &text_functions()}) {
    for (const Function& function : *table) {
      if (is_same_name(function.name, name)) return call_checked(function, arguments);
    }
  }
  return Value::error();
}

}  // namespace muster::classad
