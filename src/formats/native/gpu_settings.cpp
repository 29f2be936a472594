#include "formats/native/gpu_settings.h"

#include <algorithm>
#include <cmath>

#include "base/strings.h"

namespace muster::native {
namespace {

constexpr int kMostGpus = 1024;
constexpr const char* kGpusHint =
    "write a count such as 2, a part of one card such as 0.5 or 3/7, or all";

std::optional<double> parse_fraction(std::string_view text) {
  const size_t slash = text.find('/');
  const auto above = parse_number(trim(text.substr(0, slash)));
  const auto below =
      slash == std::string_view::npos ? 1 : parse_number(trim(text.substr(slash + 1)));
  if (!above || !(below > 0)) return std::nullopt;
  return *above / *below;
}

}  // namespace

void set_gpu_memory(GpuRequest& request, std::string_view value) {
  request.count = 1;
  if (to_lower(trim(value)) == "auto") {
    request.profile = 1;  // A placeholder until the task's parameters are known.
    return;
  }
  request.memory = parse_bytes(value);
  if (request.memory == Bytes{})
    throw Error("'gpu_memory' must be more than zero", "write a size, or auto");
}

void set_gpus(GpuRequest& request, std::string_view value) {
  const bool goes_by_memory = request.profile != 0;
  if (to_lower(trim(value)) == "all") {
    request.takes_all = true;
    request.count = 1;
    if (!goes_by_memory && request.memory == Bytes{}) request.share = Share::whole();
    return;
  }
  const double cards = parse_fraction(value).value_or(-1);
  if (!(cards >= 0 && cards <= kMostGpus) || (cards > 1 && cards != std::floor(cards))) {
    throw Error(fmt::format("'gpus' cannot be '{}'", value), kGpusHint);
  }
  request.count = static_cast<int>(std::ceil(cards));
  if (cards == 0) {
    request = {};
  } else if (cards < 1) {
    // Rounded down, so that N tasks of 1/N always fit, but not for the error of a binary fraction.
    request.share.units =
        std::max<int64_t>(static_cast<int64_t>(cards * Share::kUnitsPerCard + 1e-3), 1);
  } else if (!goes_by_memory) {
    request.share = Share::whole();
  }
}

// Both kinds of number are small enough to be exact in JSON, and are not zero.
uint64_t command_number(const Campaign& campaign, const StepSpec& step) {
  Digester digester;
  digester.add(campaign.home).add(campaign.name).add(step.name.text);
  if (step.script) digester.add(step.script->source());
  for (const Text& argument : step.argv) digester.add(argument.source());
  return digester.value() >> 12 | 1;
}

uint64_t profile_number(uint64_t command, const StepSpec& step, const Params& params) {
  if (!step.gpu_memory_by) return command;
  Params chosen;
  for (const Param& param : params.all()) {
    if (std::ranges::count(*step.gpu_memory_by, param.root(), &Name::text) > 0)
      chosen.add({param.name, param.text});
  }
  return Digester().add(command).add(identity_of("", chosen).low).value() >> 12 | 1;
}

}  // namespace muster::native
