#include "formats/htcondor/job_ad.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <csignal>

#include "base/mistake.h"
#include "base/strings.h"
#include "formats/htcondor/classad/evaluator.h"
#include "formats/htcondor/quoting.h"
#include "os/process.h"
#include "os/process_table.h"

namespace muster::htcondor {
namespace {

using classad::Ad;
using classad::Expression;
using classad::Value;
using Form = Keyword::Form;

constexpr int kDefaultRetries = 2;  // With retry_until or success_exit_code alone.

struct GpuLimit {
  std::string_view attribute;
  std::string_view property;
  std::string_view comparison;
};

constexpr std::array<GpuLimit, 4> kGpuLimits = {{{"GPUsMinCapability", "Capability", ">="},
                                                 {"GPUsMaxCapability", "Capability", "<="},
                                                 {"GPUsMinMemory", "GlobalMemoryMb", ">="},
                                                 {"GPUsMinRuntime", "MaxSupportedVersion", ">="}}};

// Empty for what is not in the ad.
std::string attribute_of(const Macro& macro) {
  if (!macro.resource.empty()) return fmt::format("Request{}", macro.resource);
  const Keyword* keyword = macro.keyword;
  if (keyword == nullptr) return std::string(attribute_in(macro.name));
  if (keyword->name == "priority") return "JobPrio";
  return keyword->form == Form::kApart ? "" : std::string(keyword->alias);
}

Expression parsed(const Setting& setting) {
  try {
    return setting.text.empty() ? classad::constant({}) : classad::parse(setting.text);
  } catch (const TextError& error) {
    throw Mistake(setting.span().narrowed(setting.text, error.offset(), error.length()),
                  error.what(), error.hint());
  }
}

// "1.5G" or "500 MB", in units of 1024 to the power of `power`, which a bare number has.
std::optional<int64_t> size_in(std::string_view text, int power) {
  constexpr std::string_view kUnits = "kmgt";
  const size_t digits = std::min(text.find_first_not_of("0123456789."), text.size());
  const auto number = parse_number(text.substr(0, digits));
  std::string unit = to_lower(trim(text.substr(digits)));
  if (unit.size() == 2 && unit.back() == 'b') unit.pop_back();
  if (!number || unit.size() > 1 || kUnits.find(unit) == std::string_view::npos)
    return std::nullopt;
  const int steps = unit.empty() ? 0 : static_cast<int>(kUnits.find(unit)) + 1 - power;
  return Value::real(std::ceil(std::ldexp(*number, 10 * steps))).whole_number();
}

Expression signal_in(const Setting& setting) {
  const auto number = parse_integer(setting.text);
  const auto signal = os::parse_signal(
      number > 0 && number < NSIG ? os::signal_name(static_cast<int>(*number)) : setting.text);
  if (!signal)
    throw Mistake(setting.span(), fmt::format("'{}' is not a signal", setting.text),
                  "write, for example, SIGINT");
  return classad::constant(Value::string(os::signal_name(*signal)));
}

// "12.1" is 12010, as the driver counts.
Expression runtime_in(const Setting& setting) {
  const std::vector<std::string_view> parts = split(setting.text, '.');
  const auto major = parse_integer(parts.front());
  const auto minor = parts.size() == 2 ? parse_integer(parts.back()) : 0;
  if (!major || !minor || *major > 1000 || *major < 0 || *minor > 99 || *minor < 0)
    return parsed(setting);
  return classad::constant(Value::integer(*major * 1000 + *minor * 10));
}

Expression expression_of(const Setting& setting) {
  const Keyword* keyword = setting.macro->keyword;
  if (keyword == nullptr) return parsed(setting);
  if (keyword->name == "kill_sig") return signal_in(setting);
  if (keyword->name == "gpus_minimum_runtime") return runtime_in(setting);
  if (keyword->form == Form::kText)
    return classad::constant(Value::string(std::string(without_quotes(setting.text))));
  if (keyword->form == Form::kInteger) {
    const auto whole = classad::evaluate(parsed(setting)).whole_number();
    if (whole) return classad::constant(Value::integer(*whole));
    throw Mistake(setting.span(), fmt::format("'{}' must be a whole number, and is '{}'",
                                              setting.macro->name, setting.text));
  }
  if (keyword->form == Form::kExpression) return parsed(setting);
  if (const auto size = size_in(setting.text, keyword->form == Form::kMebibytes ? 2 : 1)) {
    return classad::constant(Value::integer(*size));
  }
  try {
    return classad::parse(setting.text);
  } catch (const TextError&) {
    throw Mistake(setting.span(), fmt::format("'{}' is not a size", setting.text),
                  setting.text.find('#') != std::string::npos
                      ? "a comment needs a line of its own"
                      : "write 4G, 500MB, or a calculation without units");
  }
}

// As an operand of `op`.
std::string operand(const Expression& expression, std::string_view op) {
  using Kind = classad::Node::Kind;
  const bool is_looser =
      expression->kind == Kind::kChoice ||
      (expression->kind == Kind::kBinary && expression->name == "||" && op == "&&");
  return is_looser ? fmt::format("({})", expression->text()) : expression->text();
}

// A limit is left out if require_gpus speaks of the same property.
void merge_gpu_limits(Ad& ad) {
  const Expression own = ad.find("RequireGPUs");
  std::vector<std::string> clauses;
  for (const GpuLimit& limit : kGpuLimits) {
    if (!ad.find(limit.attribute) || classad::mentions(own, limit.property)) continue;
    clauses.push_back(fmt::format("{} {} {}", limit.property, limit.comparison, limit.attribute));
  }
  if (clauses.empty()) return;
  if (own) clauses.insert(clauses.begin(), operand(own, "&&"));
  ad.set("RequireGPUs", classad::parse(join(clauses, " && ")));
}

void merge_retries(Ad& ad) {
  const Expression until = ad.find("RetryUntil");
  const bool has_own_code = ad.find("JobSuccessExitCode") != nullptr;
  if (!ad.find("JobMaxRetries") && !until && !has_own_code) return;
  if (!ad.find("JobMaxRetries")) ad.set("JobMaxRetries", Value::integer(kDefaultRetries));
  if (!ad.find("OnExitHold")) ad.set("OnExitHold", Value::boolean(false));
  std::string text = fmt::format("NumJobCompletions > JobMaxRetries || ExitCode =?= {}",
                                 has_own_code ? "JobSuccessExitCode" : "0");
  if (until) {
    const bool is_code =
        classad::references_in(until).empty() && classad::evaluate(until).as_integer() != nullptr;
    text += (is_code ? " || ExitCode =?= " : " || ") + operand(until, "||");
  }
  if (const Expression own = ad.find("OnExitRemove")) text += " || " + operand(own, "||");
  ad.set("OnExitRemove", classad::parse(text));
}

Ad new_job(const Job& job, const Submission& submission) {
  static const Ad common = [] {
    Ad ad = Ad::from_lines(
        "RequestCpus = 1\nJobStatus = 1\nJobPrio = 0\nNumJobStarts = 0\nNumJobCompletions = "
        "0\nDiskUsage = 1\nImageSize = 1");
    for (const char* count :
         {"NumCkpts", "NumRestarts", "NumSystemHolds", "TotalSuspensions", "LastSuspensionTime",
          "CumulativeSuspensionTime", "CommittedSuspensionTime"})
      ad.set(count, Value::integer(0));
    for (const char* seconds : {"RemoteUserCpu", "RemoteSysCpu"}) ad.set(seconds, Value::real(0));
    ad.set("Owner", Value::string(os::user_name()));
    return ad;
  }();
  Ad ad = common;
  ad.set("ClusterId", Value::integer(job.order.id.cluster));
  ad.set("ProcId", Value::integer(job.order.id.process));
  ad.set("QDate", Value::integer(submission.launch_time));
  ad.set("Cmd", Value::string(job.order.executable));
  ad.set("Iwd", Value::string(job.order.initial_folder));
  if (parse_boolean(job.text_of("nice_user")) == true)
    ad.set("MaxJobRetirementTime", Value::integer(0));
  return ad;
}

}  // namespace

Ad ad_of(const Job& job, const Submission& submission) {
  Ad ad = new_job(job, submission);
  Ad own;  // +Attributes overrule what commands have set.
  for (const Setting& setting : job.settings) {
    const std::string name = attribute_of(*setting.macro);
    if (!name.empty())
      (attribute_in(setting.macro->name).empty() ? ad : own).set(name, expression_of(setting));
  }
  try {
    merge_gpu_limits(ad);
    merge_retries(ad);
  } catch (const TextError& error) {
    throw Mistake(job.settings.front().span(), error.what(), error.hint());
  }
  ad.update(own);
  return ad;
}

std::string demands_of(const Job& job) {
  std::string demands;
  for (const Setting& setting : job.settings) {
    const Keyword* keyword = setting.macro->keyword;
    if (keyword != nullptr && keyword->form == Form::kApart) continue;
    demands.append(setting.macro->name).append(1, '=').append(setting.text).append(1, '\0');
  }
  const bool sees_its_id = to_lower(demands).find("procid") != std::string::npos;
  return sees_its_id ? demands + std::to_string(job.order.id.process) : demands;
}

SourceSpan span_of_attribute(const Job& job, std::string_view attribute) {
  if (const Setting* own = job.find_attribute(attribute)) return own->span();
  for (const Setting& setting : job.settings) {
    if (classad::is_same_name(attribute_of(*setting.macro), attribute)) return setting.span();
  }
  return {};
}

}  // namespace muster::htcondor
