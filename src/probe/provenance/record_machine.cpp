#include <sys/utsname.h>
#include <unistd.h>

#include <algorithm>

#include <fmt/core.h>

#include "base/errors.h"
#include "base/strings.h"
#include "os/events.h"
#include "os/folder_entries.h"
#include "probe/gpu/nvml.h"
#include "probe/provenance/facts.h"
#include "probe/provenance/record.h"
#include "text/regex.h"

namespace muster {
namespace {

constexpr size_t kEnoughOfAFile = 4096;
constexpr const char* kCardsFolder = "/proc/driver/nvidia/gpus/";

// The first group of the first match near the start of a file.
std::string find_in(const std::string& path, std::string_view pattern) {
  const std::string text = os::read_file(path, kEnoughOfAFile).value_or("");
  const auto match = Regex(pattern, {.within_lines = true}).search(text);
  return std::string(match ? trim(match->groups[1].value_or("")) : "");
}

// The kernel's list comes first, since starting the driver's library can take seconds.
void add_cards(Facts& facts) {
  std::vector<std::string> addresses = os::list_folder(kCardsFolder);
  std::ranges::sort(addresses);
  const size_t before = facts.values.size();
  for (const std::string& address : addresses) {
    const std::string path = kCardsFolder + address + "/information";
    const std::string uuid = find_in(path, R"(^GPU UUID:\s*(GPU-[0-9a-f-]+))");
    if (!uuid.empty()) facts.add("gpu." + uuid, find_in(path, "^Model:(.*)"));
  }
  std::string driver = find_in("/proc/driver/nvidia/version", R"(^NVRM.*?\s(\d{3,}\.[\d.]+)\s)");
  if (facts.values.size() == before || driver.empty()) {
    facts.values.resize(before);
    const Nvml nvml;
    for (const GpuDevice& device : nvml.devices()) facts.add("gpu." + device.id(), device.name);
    if (nvml.works()) driver = nvml.version().name;
  }
  facts.add("driver", driver);
}

}  // namespace

void record_machine(const std::string& run_dir) {
  try {
    utsname system{};
    ::uname(&system);
    const std::string model = find_in("/proc/cpuinfo", R"(^(?:model name|cpu|CPU part)\s*:(.*))");
    Facts facts{os::wall_clock()};
    facts.add("cpu", model.starts_with("0x") ? "Arm, part " + model : model);
    facts.add("cpu_count", std::to_string(::sysconf(_SC_NPROCESSORS_ONLN)));
    facts.add("memory", format_bytes({::sysconf(_SC_PHYS_PAGES) * ::sysconf(_SC_PAGESIZE)}));
    facts.add("system", find_in("/etc/os-release", R"(^PRETTY_NAME="?([^"]*))"));
    facts.add("kernel", fmt::format("{} {}", system.release, system.machine));
    add_cards(facts);

    const std::string path = machine_file(run_dir, system.nodename);
    const std::vector<Facts> earlier = read_facts(path);
    if (earlier.empty() || earlier.back().values != facts.values) append_facts(path, facts);
  } catch (const Error&) {
    // The results matter more than the notes on them.
  }
}

}  // namespace muster
