#include "formats/htcondor/demand.h"

#include <algorithm>
#include <cmath>
#include <csignal>

#include "base/mistake.h"
#include "base/strings.h"
#include "formats/htcondor/classad/evaluator.h"
#include "formats/htcondor/job_ad.h"
#include "os/process_table.h"

namespace muster::htcondor {
namespace {

using classad::Value;

constexpr double kLargestCount = 1e9;
constexpr double kLargestAmount = 1e18;
constexpr int kNoExitCode = -1;

class DemandReader {
 public:
  DemandReader(const Job& job, const classad::Ad& ad, const classad::Ad& machine)
      : job_(job), ad_(ad), machine_(machine) {}

  Value value(std::string_view attribute) const {
    return classad::evaluate(ad_.find(attribute), {&ad_, &machine_});
  }

  std::optional<double> number(std::string_view attribute) const {
    const classad::Expression expression = ad_.find(attribute);
    if (!expression || classad::is_same_name(expression->text(), "undefined")) return std::nullopt;
    const auto found = value(attribute).number();
    if (found && std::abs(*found) <= kLargestCount) return found;
    throw Mistake(
        span_of_attribute(job_, attribute),
        found
            ? fmt::format("{} is too large", attribute)
            : fmt::format("{} must be a number, and is {}", attribute, value(attribute).literal()),
        found ? "" : "a calculation may use only what is known before the job first starts");
  }

  int count(std::string_view attribute, int least) const {
    return std::max(least, static_cast<int>(std::ceil(number(attribute).value_or(least))));
  }

  // In the unit of the meaning's setting. Zero if the job does not say.
  int64_t amount(const std::string& attribute, const Meaning& meaning) const {
    if (meaning.by_word.empty()) {
      return static_cast<int64_t>(std::clamp(
          number(attribute).value_or(0) * static_cast<double>(meaning.unit), 0.0, kLargestAmount));
    }
    if (!ad_.find(attribute)) return 0;
    const std::string word = value(attribute).text();
    if (const auto found = meaning.by_word.find(word); found != meaning.by_word.end())
      return found->second;
    std::vector<std::string> words;
    for (const auto& [known, size] : meaning.by_word) words.push_back(known);
    throw Mistake(span_of_attribute(job_, attribute),
                  fmt::format("your config does not say what '{}' means", word),
                  suggest(word, words));
  }

 private:
  const Job& job_;
  const classad::Ad& ad_;
  const classad::Ad& machine_;
};

}  // namespace

Kind kind_of(const Job& job, const classad::Ad& ad, const classad::Ad& machine, const Site& site,
             Duration grace) {
  const DemandReader reader(job, ad, machine);
  Kind kind{.retries = reader.count("JobMaxRetries", 0),
            .priority = static_cast<int>(reader.number("JobPrio").value_or(0))};
  Request& request = kind.request;
  request.cpus = reader.count("RequestCpus", 1);
  request.memory = {reader.count("RequestMemory", 0) * (1_MiB).count};
  request.gpu.count = reader.count("RequestGPUs", 0);

  for (const auto& [attribute, meaning] : site.meanings) {
    if (meaning.of == Meaning::Of::kGpuMemory && request.gpu.is_wanted()) {
      request.gpu.memory = std::max(request.gpu.memory, Bytes{reader.amount(attribute, meaning)});
    } else if (meaning.of == Meaning::Of::kTime) {
      const Duration limit(reader.amount(attribute, meaning));
      if (limit > Duration()) kind.time_limit = std::min(limit, kind.time_limit.value_or(limit));
    }
  }
  if (request.gpu.is_wanted() && request.gpu.memory == Bytes{}) request.gpu.share = Share::whole();

  // The starter passes the signal on, and sees to checkpoint_exit_code itself.
  const int signal = os::parse_signal(reader.value("KillSig").text()).value_or(SIGTERM);
  if (const auto seconds = reader.number("JobMaxVacateTime"); seconds || signal != SIGTERM) {
    kind.saves = {signal,
                  seconds ? std::chrono::seconds(reader.count("JobMaxVacateTime", 0)) : grace,
                  kNoExitCode};
  }
  return kind;
}

}  // namespace muster::htcondor
