#include "formats/native/kinds.h"

#include <algorithm>
#include <array>
#include <cmath>

#include "base/strings.h"
#include "formats/native/bindings.h"
#include "formats/native/formulas.h"
#include "formats/native/gpu_settings.h"
#include "formats/native/rules.h"
#include "text/regex.h"

namespace muster::native {
namespace {

struct SettingValue {
  const Text& text;
  std::string_view key;
  std::string value;

  int count(int least, int most) const {
    return static_cast<int>(read_count(text, value, key, least, most));
  }
};

struct KindSetting {
  std::string_view key;
  void (*set)(Kind& kind, const SettingValue& given);  // Throws Error.
};

constexpr std::array<KindSetting, 11> kKindSettings = {{
    {"nodes",
     [](Kind& kind, const SettingValue& given) { kind.request.nodes = given.count(1, 1 << 20); }},
    {"ranks",
     [](Kind& kind, const SettingValue& given) { kind.request.ranks = given.count(1, 1 << 10); }},
    {"gpu_memory",
     [](Kind& kind, const SettingValue& given) { set_gpu_memory(kind.request.gpu, given.value); }},
    {"gpus",
     [](Kind& kind, const SettingValue& given) { set_gpus(kind.request.gpu, given.value); }},
    {"cpus",
     [](Kind& kind, const SettingValue& given) { kind.request.cpus = given.count(1, 1 << 20); }},
    {"memory",
     [](Kind& kind, const SettingValue& given) { kind.request.memory = parse_bytes(given.value); }},
    {"ports",
     [](Kind& kind, const SettingValue& given) { kind.request.ports = given.count(0, 1000); }},
    {"exclusive",
     [](Kind& kind, const SettingValue& given) {
       const auto on = parse_switch(given.value);
       if (!on) throw Error("'exclusive' is a switch", "write true or false");
       kind.request.exclusive = *on;
     }},
    {"time",
     [](Kind& kind, const SettingValue& given) {
       kind.time_limit = parse_duration(given.value);
       if (*kind.time_limit <= Duration::zero()) {
         throw Error("'time' must be more than zero", "leave it out for no limit");
       }
     }},
    {"retries",
     [](Kind& kind, const SettingValue& given) { kind.retries = given.count(0, 1'000'000); }},
    {"priority",
     [](Kind& kind, const SettingValue& given) {
       kind.priority = given.count(-1'000'000'000, 1'000'000'000);
     }},
}};

void apply_setting(Kind& kind, std::string_view key, const Text& text, const python::Scope& scope) {
  const SettingValue given{text, key, text.render(scope)};
  const KindSetting& setting = *std::ranges::find(kKindSettings, key, &KindSetting::key);
  located_at(text.span(), [&] { setting.set(kind, given); });
}

std::string checked_pattern(const Text& text, const python::Scope& scope) {
  std::string pattern = text.render(scope);
  if (pattern.empty()) throw Mistake(text.span(), "the pattern is empty", "try 'loss=(\\S+)'");
  try {
    const Regex checked(pattern);
  } catch (const TextError& error) {
    throw text.is_constant() ? text.mistake(error)
                             : Mistake(text.span(), error.what(), error.hint());
  }
  return pattern;
}

// In double quotes YAML reads \b as a backspace. It refuses \d, \S and the like by itself.
void warn_of_backspace(const Text& pattern, Diagnostics& diagnostics) {
  if (pattern.source().find('\b') == std::string::npos) return;
  diagnostics
      .warning(pattern.span(), "in double quotes, '\\b' is a backspace and not a word boundary")
      .hint("put the pattern in single quotes");
}

Reduce checked_reduce(const Text& text, const python::Scope& scope) {
  const std::string name = to_lower(text.render(scope));
  const auto reduce = parse_reduce(name);
  if (!reduce) {
    throw Mistake(text.span(), fmt::format("unknown way to reduce, '{}'", name),
                  suggest(name, reduce_names()));
  }
  return *reduce;
}

// A metric's file is relative to the task's folder, so that one kind serves every task.
class InTaskFolder : public python::Scope {
 public:
  explicit InTaskFolder(const python::Scope& params) : params_(params) {}

  std::optional<python::Value> find(std::string_view name) const override {
    return name == "dir" ? python::Value::string(".") : params_.find(name);
  }

 private:
  const python::Scope& params_;
};

MetricSpec make_metric(const MetricTexts& texts, const python::Scope& scope) {
  MetricSpec metric{.name = texts.name.text};
  if (texts.pattern) metric.pattern = checked_pattern(*texts.pattern, scope);
  if (texts.json) metric.json = texts.json->render(scope);
  if (texts.json && metric.json.empty()) {
    throw Mistake(texts.json->span(), "the JSON path is empty", "name a key, such as eval.loss");
  }
  if (texts.file) metric.file = texts.file->render(scope);
  if (texts.unit) metric.unit = texts.unit->render(scope);
  if (texts.reduce) metric.reduce = checked_reduce(*texts.reduce, scope);
  metric.goal = texts.goal ? parse_goal(*texts.goal, texts.goal->render(scope))
                           : known_goal(metric.name, metric.unit);
  return metric;
}

}  // namespace

int64_t read_count(const Text& text, std::string_view value, std::string_view key, int64_t least,
                   int64_t most) {
  // A division gives "4.0".
  const auto number = parse_number(trim(value));
  if (!number || *number != std::floor(*number) || std::abs(*number) > 1e18) {
    throw Mistake(text.span(), fmt::format("'{}' must be a whole number, not '{}'", key, value),
                  key == "cpus" ? "to run more tasks than there are CPUs, use 'muster run -j N'"
                                : fmt::format("write, for example, '{}: 2'", key));
  }
  const auto count = static_cast<int64_t>(*number);
  if (count < least || count > most) {
    throw Mistake(text.span(), fmt::format("'{}' cannot be {}", key, value),
                  count < least ? fmt::format("the least is {}", with_commas(least))
                                : fmt::format("the most is {}", with_commas(most)));
  }
  return count;
}

std::optional<bool> parse_switch(std::string_view value) {
  const std::string word = to_lower(value);
  if (word == "true" || word == "yes" || word == "on") return true;
  if (word == "false" || word == "no" || word == "off") return false;
  return std::nullopt;
}

std::vector<std::string> kind_setting_names() {
  std::vector<std::string> names;
  names.reserve(kKindSettings.size());
  for (const KindSetting& setting : kKindSettings) names.emplace_back(setting.key);
  return names;
}

void check_constant_settings(const StepSpec& step, Diagnostics& diagnostics) {
  const Bindings nothing;
  Kind kind;
  for (const auto& setting : step.kind_settings) {
    if (!setting.second.is_constant()) continue;
    attempt(diagnostics, [&] { apply_setting(kind, setting.first, setting.second, nothing); });
  }
  if (const auto& limit = step.max_parallel; limit && limit->is_constant()) {
    attempt(diagnostics,
            [&] { read_count(*limit, limit->source(), "max_parallel", 1, INT32_MAX); });
  }
  for (const MetricTexts& metric : step.metrics) {
    if (metric.pattern) warn_of_backspace(*metric.pattern, diagnostics);
    if (metric.pattern && metric.pattern->is_constant()) {
      attempt(diagnostics, [&] { checked_pattern(*metric.pattern, nothing); });
    }
    if (metric.reduce && metric.reduce->is_constant()) {
      attempt(diagnostics, [&] { checked_reduce(*metric.reduce, nothing); });
    }
  }
}

KindMaker::KindMaker(const StepSpec& spec, StepIndex step, std::map<std::string, Goal> goals)
    : spec_(spec), step_(step), goals_(std::move(goals)), varying_(spec.kind_texts()) {
  std::erase_if(varying_, [](const Text* text) { return text->is_constant(); });
}

KindIndex KindMaker::kind_for(Campaign& campaign, const python::Scope& bindings,
                              const Params& params) {
  const InTaskFolder scope(bindings);
  std::vector<std::string> values;
  values.reserve(varying_.size());
  for (const Text* text : varying_) values.push_back(text->render(scope));
  for (const MetricTexts& texts : spec_.metrics) {
    if (texts.formula) values.push_back(bind_formula(texts, spec_, bindings));
  }
  const bool may_learn = spec_.kind_settings.contains("gpu_memory");
  const uint64_t profile = may_learn ? profile_number(campaign, spec_, params) : 0;
  if (may_learn) values.push_back(std::to_string(profile));
  if (const auto found = known_.find(values); found != known_.end()) return found->second;

  Kind kind{.step = step_, .saves = saves_};
  for (const auto& [key, text] : spec_.kind_settings) apply_setting(kind, key, text, scope);
  kind.request.cpus *= std::max(kind.request.ranks, 1);
  if (kind.request.gpu.profile != 0) kind.request.gpu.profile = profile;
  for (const MetricTexts& texts : spec_.metrics) {
    MetricSpec& metric = kind.metrics.emplace_back(make_metric(texts, scope));
    metric.spans_attempts = saves_.has_value();
    if (texts.formula) metric.formula = bind_formula(texts, spec_, bindings);
    metric.is_judged = goals_.contains(metric.name);
    if (metric.is_judged) metric.goal = goals_.at(metric.name);
  }
  return known_[std::move(values)] = campaign.intern(std::move(kind));
}

}  // namespace muster::native
