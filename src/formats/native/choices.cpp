#include "formats/native/choices.h"

#include <algorithm>
#include <cmath>
#include <unordered_set>

#include "base/unicode.h"
#include "os/glob.h"
#include "os/path.h"

namespace muster::native {
namespace {

using Form = ParamSpec::Form;
using python::Value;

constexpr double kLargestBound = 4e18;
constexpr int64_t kFinestScale = 1'000'000'000'000;

Value range_number(const Literal& literal, const python::Scope& scope) {
  Value value = literal.evaluate(scope);
  if (!value.is_number() || !(std::abs(value.as_float()) < kLargestBound)) {
    throw Mistake(literal.span, fmt::format("a range cannot count with {}", value.repr()),
                  "it takes numbers of ordinary size, as in {range: [0, 10]}");
  }
  return value;
}

// The least power of ten that makes whole numbers of all `numbers`.
int64_t common_scale(const std::vector<Value>& numbers, const SourceSpan& span) {
  for (int64_t scale = 1; scale <= kFinestScale; scale *= 10) {
    const auto factor = static_cast<double>(scale);
    if (std::ranges::all_of(numbers, [&](const Value& number) {
          const double units = std::round(number.as_float() * factor);
          return scale == 1 ? units == number.as_float()
                            : std::abs(units) < 1e15 && units / factor == number.as_float();
        })) {
      return scale;
    }
  }
  throw Mistake(span, "this range has too many digits to be counted exactly",
                "count in whole numbers, and derive the value from those");
}

}  // namespace

Choices::Choices(const ParamSpec& param, const python::Scope& scope, const std::string& home,
                 Diagnostics& diagnostics) {
  if (param.form == Form::kRange) {
    take_range(param, scope);
    return;
  }
  if (param.form == Form::kGlob) {
    take_glob(param, scope, home);
  } else {
    for (const Literal& literal : param.values) listed_.push_back(literal.evaluate(scope));
  }
  if (param.form == Form::kComputed && listed_.front().is_sequence()) {
    listed_ = std::vector(listed_.front().items());
  }
  if (listed_.size() > 1) drop_repeats(param, diagnostics);
  size_ = std::ssize(listed_);
}

Value Choices::operator[](int64_t index) const {
  if (!listed_.empty()) return listed_[index];
  const int64_t units = start_ + index * stride_;
  if (scale_ == 1) return Value::integer(units);
  return Value::real(static_cast<double>(units) / static_cast<double>(scale_));
}

void Choices::take_range(const ParamSpec& param, const python::Scope& scope) {
  std::vector<Value> numbers;
  for (const Literal& literal : param.values) numbers.push_back(range_number(literal, scope));
  if (numbers.size() == 2) numbers.push_back(Value::integer(1));
  scale_ = common_scale(numbers, param.span);
  const auto in_units = [&](const Value& number) {
    if (scale_ == 1 && number.is_integral()) return number.as_integer();
    return static_cast<int64_t>(std::llround(number.as_float() * static_cast<double>(scale_)));
  };

  start_ = in_units(numbers[0]);
  stride_ = in_units(numbers[2]);
  if (stride_ == 0) {
    throw Mistake(param.values[2].span, "a range cannot have a stride of zero",
                  "leave the third number out to count in ones");
  }
  const int64_t distance = (in_units(numbers[1]) - start_) * (stride_ > 0 ? 1 : -1);
  size_ = distance > 0 ? (distance - 1) / std::abs(stride_) + 1 : 0;
  if (size_ == 0 && param.uses.empty()) {
    throw Mistake(param.values[1].span, fmt::format("the range of '{}' is empty", param.name),
                  "it runs from the first number up to, but not including, the second");
  }
}

void Choices::take_glob(const ParamSpec& param, const python::Scope& scope,
                        const std::string& home) {
  for (const Literal& literal : param.values) {
    const std::string pattern = literal.text.render(scope);
    std::vector<std::string> paths = os::glob_outside_runs(home, os::expand_home(pattern));
    if (paths.empty()) {
      throw Mistake(literal.span, fmt::format("'{}' matches no file", pattern),
                    fmt::format("a relative pattern starts from the campaign's folder, {}", home));
    }
    for (std::string& path : paths) listed_.push_back(Value::string(std::move(path)));
  }
}

// Two tasks with the same values would be one and the same task.
void Choices::drop_repeats(const ParamSpec& param, Diagnostics& diagnostics) {
  const NameSet names = {param.name};
  Composites unused;
  std::unordered_set<Key> seen;
  size_t index = 0;
  std::erase_if(listed_, [&](const Value& value) {
    const SourceSpan& span = param.form == Form::kList ? param.values[index++].span : param.span;
    Bindings bindings;
    bindings.bind(param.name, value, Param::Role::kVaried);
    if (seen.insert(identity_of("", bindings.pack(names, unused))).second) return false;
    if (param.form != Form::kGlob) {
      diagnostics
          .warning(span, "'{}' has the value {} more than once; it counts once", param.name,
                   ellipsize(text_of(value), 60))
          .hint("to run a task several times, use 'repeats'");
    }
    return true;
  });
}

}  // namespace muster::native
