#include "cli/formats.h"

#include <algorithm>

#include "formats/native/source.h"
#include "os/file.h"
#include "text/encoding.h"

namespace muster::cli {
namespace {

constexpr size_t kLargestFile = 16 << 20;

const Format* recognise(const std::string& path) {
  if (!os::status_of(path).value_or(os::FileStatus()).is_regular) return nullptr;
  auto bytes = os::read_file(path, kLargestFile);
  if (!bytes) return nullptr;
  const auto source = decode_source(path, *bytes);
  for (const Format& format : imported_formats()) {
    if (format.recognises(path, source->text)) return &format;
  }
  return nullptr;
}

void refuse_foreign_flags(const Reading& reading, const Format* chosen) {
  for (const Format& format : imported_formats()) {
    for (const FormatFlag& flag : format.flags) {
      if (reading.values_of(flag.flag).empty()) continue;
      if (chosen != nullptr && std::ranges::count(chosen->flags, flag.flag, &FormatFlag::flag) > 0)
        continue;
      throw UsageError(
          fmt::format("{} goes only with {}", flag.flag == "--define" ? "NAME=VALUE" : flag.flag,
                      format.title),
          fmt::format("'{}' is {}", reading.file,
                      chosen != nullptr ? chosen->title
                                        : "a campaign file; -p NAME=VALUE sets a parameter"));
    }
  }
}

}  // namespace

std::vector<std::string> Reading::values_of(std::string_view flag) const {
  std::vector<std::string> values;
  for (const std::string& option : launch.format_options) {
    const size_t equals = option.find('=');
    if (option.substr(0, equals) == flag) values.push_back(option.substr(equals + 1));
  }
  return values;
}

const std::vector<Format>& imported_formats() {
  static const std::vector<Format> formats = {jube_format(), htcondor_format()};
  return formats;
}

std::unique_ptr<TaskSource> read_any_format(const Reading& reading, Diagnostics& diagnostics) {
  const Format* format = recognise(reading.file);
  refuse_foreign_flags(reading, format);
  if (format != nullptr) {
    reading.launch.format = format->name;
    return format->read(reading, diagnostics);
  }
  if (!reading.values_of("--metric").empty()) {
    throw UsageError("--metric goes only with a command after '--', or an imported file",
                     "in a campaign file, set 'metrics'");
  }
  return native::read_campaign_file(reading.file, reading.launch.overrides, diagnostics);
}

}  // namespace muster::cli
