#include "formats/htcondor/machine.h"

#include <sys/statvfs.h>
#include <sys/utsname.h>

#include <algorithm>
#include <array>

#include <fmt/core.h>

#include "base/strings.h"
#include "formats/htcondor/quoting.h"
#include "os/file.h"
#include "os/path.h"
#include "os/process.h"
#include "os/process_table.h"

namespace muster::htcondor {
namespace {

using classad::Ad;
using classad::Value;

constexpr std::array<std::string_view, 2> kGpuPrefixes = {"CUDA", "GPUs_"};
constexpr auto kGpuProperties = std::to_array<std::string_view>(
    {"Capability", "DeviceName", "DeviceUuid", "DriverVersion", "ECCEnabled", "GlobalMemoryMb",
     "MaxSupportedVersion", "NvidiaDriver"});

constexpr auto kSystemNames =
    std::to_array<std::pair<std::string_view, std::string_view>>({{"almalinux", "AlmaLinux"},
                                                                  {"centos", "CentOS"},
                                                                  {"debian", "Debian"},
                                                                  {"fedora", "Fedora"},
                                                                  {"rhel", "RedHat"},
                                                                  {"rocky", "Rocky"},
                                                                  {"sles", "SLES"},
                                                                  {"ubuntu", "Ubuntu"}});

// From lines such as `KEY="value"` or `key : value`.
std::string entry_of(std::string_view text, std::string_view key) {
  for (std::string_view line : split(text, '\n')) {
    if (take_word(line, "=:") == key && !line.empty())
      return std::string(without_quotes(trim(line.substr(1))));
  }
  return "";
}

void add_system(Ad& ad) {
  const std::string release = os::read_file("/etc/os-release").value_or("");
  const std::string id = entry_of(release, "ID");
  const std::string version = entry_of(release, "VERSION_ID");
  const std::vector<std::string_view> parts = split(version, '.');
  const auto major = parse_integer(parts.front());
  if (id.empty() || !major) return;
  const auto* known =
      std::ranges::find(kSystemNames, id, [](const auto& pair) { return pair.first; });
  const std::string name(known != kSystemNames.end() ? known->second : id);
  const int64_t minor = parts.size() > 1 ? parse_integer(parts[1]).value_or(0) : 0;
  ad.set("OpSysName", Value::string(name));
  ad.set("OpSysShortName", Value::string(name));
  ad.set("OpSysAndVer", Value::string(fmt::format("{}{}", name, *major)));
  ad.set("OpSysMajorVer", Value::integer(*major));
  ad.set("OpSysVer", Value::integer(*major * 100 + minor));
}

// HTCondor leaves out what a processor lacks.
void add_processor(Ad& ad) {
  const std::string facts = os::read_file("/proc/cpuinfo", 16384).value_or("");
  for (const std::string& flag : split_at_any(entry_of(facts, "flags"), " ")) {
    if (flag.starts_with("avx") || flag.starts_with("sse4_") || flag == "ssse3")
      ad.set("has_" + flag, Value::boolean(true));
  }
  const int level = ad.find("has_avx512dq") ? 4
                    : ad.find("has_avx2")   ? 3
                    : ad.find("has_sse4_2") ? 2
                                            : 0;
  if (level > 0) ad.set("Microarch", Value::string(fmt::format("x86_64-v{}", level)));
}

bool has_any_program(std::initializer_list<const char*> names) {
  return std::ranges::any_of(names, [](const char* name) {
    return os::find_program(name, os::search_path(), ".").has_value();
  });
}

Ad ad_of(const Gpu& gpu, const Ad& site) {
  Ad ad;
  if (!gpu.id.empty()) ad.set("Id", Value::string(gpu.id.substr(0, 12)));
  if (gpu.id.starts_with("GPU-")) ad.set("DeviceUuid", Value::string(gpu.id.substr(4)));
  if (!gpu.name.empty()) ad.set("DeviceName", Value::string(gpu.name));
  if (gpu.memory) ad.set("GlobalMemoryMb", Value::integer(gpu.memory->mebibytes()));
  if (gpu.capability) ad.set("Capability", Value::real(*gpu.capability));
  if (!gpu.driver.empty()) ad.set("NvidiaDriver", Value::string(gpu.driver));
  if (gpu.cuda) {
    const auto version =
        parse_number(fmt::format("{}.{}", *gpu.cuda / 1000, *gpu.cuda % 1000 / 10));
    ad.set("DriverVersion", Value::real(version.value_or(0)));
    ad.set("MaxSupportedVersion", Value::integer(*gpu.cuda));
  }
  for (const auto& [name, expression] : site.attributes()) {
    if (!gpu_property(name).empty()) ad.set(gpu_property(name), expression);
  }
  return ad;
}

}  // namespace

const Ad& platform_ad() {
  static const Ad platform = [] {
    utsname system{};
    ::uname(&system);
    const std::string processor = system.machine;
    Ad ad;
    ad.set("Arch", Value::string(processor == "x86_64" ? "X86_64" : processor));
    ad.set("OpSys", Value::string("LINUX"));
    add_system(ad);
    return ad;
  }();
  return platform;
}

Ad machine_ad(int cpus, Bytes memory, const std::string& folder_on_disk) {
  Ad ad = platform_ad();
  add_processor(ad);
  const std::string& host = os::Host::here().name;
  for (const char* name : {"Machine", "UidDomain", "FileSystemDomain"})
    ad.set(name, Value::string(host));
  ad.set("Name", Value::string("slot1@" + host));
  for (const char* name : {"Cpus", "TotalCpus", "TotalSlotCpus"})
    ad.set(name, Value::integer(cpus));
  for (const char* name : {"Memory", "TotalMemory", "TotalSlotMemory"})
    ad.set(name, Value::integer(memory.mebibytes()));
  std::string folder = folder_on_disk;
  while (!os::exists(folder) && folder != "/") folder = os::parent_of(folder);
  if (struct statvfs disk{}; ::statvfs(folder.c_str(), &disk) == 0) {
    const Value free = Value::integer(static_cast<int64_t>(disk.f_bavail * disk.f_frsize / 1024));
    for (const char* name : {"Disk", "TotalDisk"}) ad.set(name, free);
  }
  ad.set("HasFileTransfer", Value::boolean(true));
  const bool has_docker = has_any_program({"docker", "podman"});
  const bool has_apptainer = has_any_program({"apptainer", "singularity"});
  // Apptainer runs Docker's images too.
  for (const char* name : {"HasDocker", "HasContainer"})
    ad.set(name, Value::boolean(has_docker || has_apptainer));
  ad.set("HasSingularity", Value::boolean(has_apptainer));
  return ad;
}

Slot slot_of(const Ad& machine, const Ad& site, std::span<const Gpu> gpus, const Gpu* chosen) {
  Slot slot{machine, ad_of(chosen != nullptr ? *chosen : Gpu(), site)};
  Value::List available;
  for (const Gpu& gpu : gpus)
    available.push_back(Value::record(std::make_shared<Ad>(ad_of(gpu, site))));
  for (const char* name : {"GPUs", "TotalGPUs", "TotalSlotGPUs"})
    slot.ad.set(name, Value::integer(std::ssize(gpus)));
  slot.ad.set("AvailableGPUs", Value::list(std::move(available)));
  slot.ad.update(site);
  publish(slot.gpu, slot.ad);
  return slot;
}

void publish(const Ad& gpu, Ad& machine) {
  for (const auto& [name, expression] : gpu.attributes()) {
    for (const std::string_view prefix : kGpuPrefixes)
      machine.set(std::string(prefix) + name, expression);
  }
}

std::string_view gpu_property(std::string_view attribute) {
  for (const std::string_view prefix : kGpuPrefixes) {
    if (classad::is_same_name(attribute.substr(0, prefix.size()), prefix))
      attribute.remove_prefix(prefix.size());
  }
  for (const std::string_view property : kGpuProperties) {
    if (classad::is_same_name(attribute, property)) return property;
  }
  return {};
}

}  // namespace muster::htcondor
