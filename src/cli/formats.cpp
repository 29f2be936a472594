#include "cli/formats.h"

#include <algorithm>

#include "cli/common/setting_flags.h"
#include "cli/htcondor/format.h"
#include "cli/jube/format.h"
#include "cli/native/format.h"
#include "cli/wandb/format.h"
#include "os/file.h"
#include "text/encoding.h"

namespace muster::cli {
namespace {

constexpr size_t kLargestFile = 16 << 20;

const Format& recognise(const std::string& path) {
  const bool is_regular = os::is_regular(path);
  const auto bytes = is_regular ? os::read_file(path, kLargestFile) : std::nullopt;
  const auto source = bytes ? decode_source(path, *bytes) : nullptr;
  for (const Format& format : all_formats()) {
    if (source && format.recognises != nullptr && format.recognises(path, source->text))
      return format;
  }
  return all_formats().front();
}

void refuse_foreign_flags(const Reading& reading, const Format& chosen) {
  for (const SettingFlag& setting : kSettingFlags) {
    if (chosen.takes_setting_flags || reading.values_of(setting.flag).empty()) continue;
    throw UsageError(
        fmt::format("{} goes only with a command after '--', or a sweep file", setting.flag),
        fmt::format("in a campaign file, set '{}'", setting.key));
  }
  for (const Format& format : all_formats()) {
    for (const FormatFlag& flag : format.flags) {
      if (reading.values_of(flag.flag).empty()) continue;
      if (std::ranges::count(chosen.flags, flag.flag, &FormatFlag::flag) > 0) continue;
      throw UsageError(
          fmt::format("{} goes only with {}", flag.flag == "--define" ? "NAME=VALUE" : flag.flag,
                      format.title),
          fmt::format("'{}' is {}{}", reading.file, chosen.title,
                      chosen.recognises == nullptr ? "; -p NAME=VALUE sets a parameter" : ""));
    }
  }
}

}  // namespace

const std::vector<Format>& all_formats() {
  static const std::vector<Format> formats = {
      native_format(),
      jube_format(),
      htcondor_format(),
      wandb_format(),
  };
  return formats;
}

const Format& format_of(const RunRecord& run) {
  static const Format unknown{};
  const auto found = std::ranges::find(all_formats(), run.format, &Format::name);
  return found != all_formats().end() ? *found : unknown;
}

std::vector<SourceLaunch> read_any_format(Reading reading, Diagnostics& diagnostics) {
  const Format& format = recognise(reading.file);
  refuse_foreign_flags(reading, format);
  reading.launch.format = format.name;
  return format.read(reading, diagnostics);
}

Defaults read_defaults() {
  Words keys;
  for (const Format& format : all_formats()) {
    if (!format.config_key.empty()) keys.push_back(format.config_key);
  }
  return read_config_file(keys);
}

}  // namespace muster::cli
