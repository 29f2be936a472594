#include "formats/native/kinds.h"

#include <algorithm>
#include <array>
#include <cmath>

#include "base/strings.h"
#include "formats/native/bindings.h"
#include "formats/native/formulas.h"
#include "formats/native/gpu_settings.h"
#include "formats/native/metrics.h"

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

constexpr std::array<KindSetting, 12> kKindSettings = {{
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
    {"stall",
     [](Kind& kind, const SettingValue& given) {
       kind.stall_limit = parse_duration(given.value);
       if (*kind.stall_limit <= Duration::zero()) {
         throw Error("'stall' must be more than zero", "leave it out for no limit");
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

class InAttempt : public python::Scope {
 public:
  InAttempt(const python::Scope& params, int64_t attempt) : params_(params), attempt_(attempt) {}

  std::optional<python::Value> find(std::string_view name) const override {
    return name == "attempt" ? python::Value::integer(attempt_) : params_.find(name);
  }

 private:
  const python::Scope& params_;
  int64_t attempt_;
};

// A mistake in what a retry reserves must not wait until the first attempt has failed.
void note_memory_by_attempt(const StepSpec& step, const python::Scope& params, Kind& kind) {
  constexpr int kMostChecked = 20;
  const auto memory = step.kind_settings.find("memory");
  if (memory == step.kind_settings.end() ||
      std::ranges::count(memory->second.references(), "attempt", &python::Reference::name) == 0) {
    return;
  }
  kind.first_memory = kind.request.memory;
  for (int retry = 1; retry <= std::min(kind.retries, kMostChecked); ++retry)
    memory_of_attempt(step, params, retry + 1);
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
  check_constant_metrics(step, diagnostics);
}

Bytes memory_of_attempt(const StepSpec& step, const python::Scope& params, uint32_t attempt) {
  Kind kind;
  apply_setting(kind, "memory", step.kind_settings.at("memory"), InAttempt(params, attempt));
  return kind.request.memory;
}

KindMaker::KindMaker(const StepSpec& spec, StepIndex step, std::map<std::string, Goal> goals)
    : spec_(spec), step_(step), goals_(std::move(goals)), varying_(spec.kind_texts()) {
  std::erase_if(varying_, [](const Text* text) { return text->is_constant(); });
}

KindIndex KindMaker::kind_for(Campaign& campaign, const python::Scope& bindings,
                              const Params& params) {
  const InAttempt first_attempt(bindings, 1);
  const InTaskFolder scope(first_attempt);
  std::vector<std::string> values;
  values.reserve(varying_.size());
  for (const Text* text : varying_) values.push_back(text->render(scope));
  for (const MetricTexts& texts : spec_.metrics) {
    if (texts.formula) values.push_back(bind_formula(texts, spec_, bindings));
  }
  const bool may_learn = spec_.kind_settings.contains("gpu_memory");
  const uint64_t profile =
      may_learn ? profile_number(campaign.steps[step_].command_number, spec_, params) : 0;
  if (may_learn) values.push_back(std::to_string(profile));
  if (const auto found = known_.find(values); found != known_.end()) return found->second;

  Kind kind{.step = step_, .saves = saves_};
  for (const auto& [key, text] : spec_.kind_settings) apply_setting(kind, key, text, scope);
  note_memory_by_attempt(spec_, bindings, kind);
  kind.request.cpus *= std::max(kind.request.ranks, 1);
  if (kind.request.gpu.profile != 0) kind.request.gpu.profile = profile;
  kind.metrics = make_metrics(spec_, goals_, scope, bindings);
  for (MetricSpec& metric : kind.metrics) metric.spans_attempts = saves_.has_value();
  return known_[std::move(values)] = campaign.intern(std::move(kind));
}

}  // namespace muster::native
