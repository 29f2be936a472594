#include "text/python/builtins.h"

#include <algorithm>

#include <fmt/core.h>

#include "base/strings.h"
#include "text/python/failure.h"

namespace muster::python {
namespace {

const std::vector<Builtin>& all_builtins() {
  static const std::vector<Builtin> table = [] {
    std::vector<Builtin> all;
    for (const auto& part : {number_builtins(), collection_builtins(), text_builtins()}) {
      all.insert(all.end(), part.begin(), part.end());
    }
    return all;
  }();
  return table;
}

const Builtin* find_builtin(std::string_view name, bool method) {
  for (const Builtin& builtin : all_builtins()) {
    if (builtin.name() == name && builtin.is_method() == method) return &builtin;
  }
  return nullptr;
}

std::string suggest_builtin(std::string_view name, bool method) {
  if (find_builtin(name, !method) != nullptr) {
    return method ? fmt::format("it is a function: write {}(x)", name)
                  : fmt::format("it is a method: write x.{}()", name);
  }
  std::vector<std::string> names;
  for (const Builtin& builtin : all_builtins()) {
    if (builtin.is_method() == method) names.emplace_back(builtin.name());
  }
  std::sort(names.begin(), names.end());
  return suggest(name, names);
}

}  // namespace

const Builtin& function_named(std::string_view name) {
  constexpr std::string_view kMath = "math.";
  if (name == "raw") {
    fail("raw() must be the whole of a hole",
         "put everything inside it, as in {{ raw(flags if fast else '') }}");
  }
  const std::string_view bare = name.substr(name.starts_with(kMath) ? kMath.size() : 0);
  if (const Builtin* found = find_builtin(bare, false)) return *found;
  fail(fmt::format("unknown function '{}'", excerpt(name)), suggest_builtin(bare, false));
}

const Builtin& method_named(std::string_view name) {
  if (const Builtin* found = find_builtin(name, true)) return *found;
  fail(fmt::format("unknown method '{}'", excerpt(name)), suggest_builtin(name, true));
}

Builtin::Builtin(std::string_view signature, Body body, Cost cost)
    : signature_(signature),
      name_(signature.substr(0, signature.find('('))),
      body_(body),
      cost_(cost) {
  const std::string_view list =
      signature.substr(name_.size() + 1, signature.size() - name_.size() - 2);
  bool after_star = false;
  for (const std::string_view piece : split(list, ',')) {
    const std::string_view parameter = trim(piece);
    if (parameter.starts_with("**")) {
      any_keyword_ = true;
    } else if (parameter.starts_with('*')) {
      after_star = true;
      any_positional_ = parameter != "*";
    } else {
      const size_t equals = parameter.find('=');
      parameters_.push_back({parameter.substr(0, equals), equals == std::string_view::npos});
      if (!after_star) ++positional_count_;
    }
  }
}

std::optional<size_t> Builtin::index_of(std::string_view parameter) const {
  const auto found = std::ranges::find(parameters_, parameter, &Parameter::name);
  if (found == parameters_.end()) return std::nullopt;
  return static_cast<size_t>(found - parameters_.begin());
}

bool Builtin::takes_function(size_t position, std::string_view keyword) const {
  if (is_method()) return false;
  if (!keyword.empty()) return (keyword == "key" || keyword == "function") && index_of(keyword);
  return position < positional_count_ && parameters_[position].name == "function";
}

void Builtin::check_arguments(size_t positional, std::span<const std::string_view> keywords) const {
  if (positional > positional_count_ && !any_positional_) fail_usage("has too many arguments");
  for (const std::string_view keyword : keywords) {
    const std::optional<size_t> index = index_of(keyword);
    if (!index && !any_keyword_) fail_usage(fmt::format("has no argument '{}'", excerpt(keyword)));
    if (index && *index < std::min(positional, positional_count_)) {
      fail_usage(fmt::format("is given '{}' twice", keyword));
    }
  }
  for (size_t i = positional; i < positional_count_; ++i) {
    const Parameter& parameter = parameters_[i];
    if (parameter.required && std::ranges::find(keywords, parameter.name) == keywords.end()) {
      fail_usage(fmt::format("needs the argument '{}'", parameter.name));
    }
  }
}

void Builtin::fail_usage(const std::string& problem) const {
  const std::string usage =
      replace_all(replace_all(std::string(signature_), "self, ", ""), "self", "");
  fail(fmt::format("{}() {}", name_, problem),
       fmt::format("it is called as {}{}", is_method() ? "x." : "", usage));
}

Value Call::run() const {
  constexpr size_t kStepsPerCall = 2;
  budget_.spend(kStepsPerCall);
  if (builtin_.cost_ == Builtin::Cost::kPaysItself) return builtin_.body_(*this);
  for (const Value& argument : arguments_.positional) budget_.read(argument);
  for (const auto& argument : arguments_.named) budget_.read(argument.second);
  return budget_.admit(builtin_.body_(*this));
}

const Value* Call::find(size_t index) const {
  if (index < std::min(builtin_.positional_count_, arguments_.positional.size())) {
    return &arguments_.positional[index];
  }
  for (const auto& [keyword, value] : arguments_.named) {
    if (keyword == builtin_.parameters_[index].name) return &value;
  }
  return nullptr;
}

const Value& Call::operator[](size_t index) const {
  static const Value none{};
  const Value* found = find(index);
  return found != nullptr ? *found : none;
}

int64_t Call::integer(size_t index) const {
  if (!(*this)[index].is_integral()) fail_type(index, "an integer");
  return (*this)[index].as_integer();
}

const Value& Call::number(size_t index) const {
  if (!(*this)[index].is_number()) fail_type(index, "a number");
  return (*this)[index];
}

const std::string& Call::string(size_t index) const {
  if (!(*this)[index].is_string()) fail_type(index, "a string");
  return (*this)[index].as_string();
}

const Value& Call::dict(size_t index) const {
  if (!(*this)[index].is_dict()) fail_type(index, "a dict");
  return (*this)[index];
}

std::span<const Value> Call::rest() const {
  const std::span<const Value> all = arguments_.positional;
  return all.subspan(std::min(builtin_.positional_count_, all.size()));
}

Entries Call::named() const {
  Entries entries;
  for (const auto& [keyword, value] : arguments_.named) {
    if (!builtin_.index_of(keyword))
      entries.emplace_back(Value::string(std::string(keyword)), value);
  }
  return entries;
}

void Call::fail_type(size_t index, std::string_view wanted) const {
  const Value& given = (*this)[index];
  std::string hint;
  if (given.is_number() || given.is_string()) {
    if (wanted == "a string") hint = "convert it with str() first";
    if (wanted == "an integer") hint = "convert it with int() first";
    if (wanted == "a number") hint = "convert it with float() first";
  }
  if (index == 0 && builtin_.is_method()) {
    fail(fmt::format("{} has no method '{}'", given.type_name(), name()), hint);
  }
  fail(fmt::format("{}() needs {}, not {}", name(), wanted, given.type_name()), hint);
}

}  // namespace muster::python
