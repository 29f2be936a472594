#include "store/experience_cache.h"

#include <array>
#include <cmath>

#include <fmt/core.h>

#include "base/errors.h"
#include "base/strings.h"
#include "os/file.h"
#include "os/path.h"
#include "os/runtime_folder.h"
#include "text/fields.h"
#include "text/records.h"

namespace muster {
namespace {

constexpr std::string_view kTimesFolder = "task-times";
constexpr std::string_view kGpuFolder = "gpu-profiles";

constexpr std::array kQuantities = {std::pair("seconds", &Experience::seconds),
                                    std::pair("gpu_bytes", &Experience::gpu_bytes),
                                    std::pair("gpu_percent", &Experience::gpu_percent)};

std::string cache_path(std::string_view folder, uint64_t number) {
  return fmt::format("{}/{}/{:x}", os::cache_folder(), folder, number);
}

void keep_in(const std::string& path, const Experience& experience) {
  const std::string text = encode(experience);
  if (text.empty() || !path.starts_with('/')) return;  // The latter if there is no home.
  try {
    os::make_folders(os::parent_of(path));
    os::write_file(path, text);
  } catch (const Error&) {
    os::remove_file(path);
  }
}

// "NAME:VALUE:NUMBER"
std::optional<Trait> decode_trait(std::string_view text) {
  const std::vector<std::string_view> parts = split(text, ':');
  if (parts.size() != 3) return std::nullopt;
  const std::optional<int64_t> name = parse_integer(parts[0]);
  const std::optional<int64_t> value = parse_integer(parts[1]);
  const std::optional<double> number = parse_number(parts[2]);
  if (!name || !value || !std::isfinite(number.value_or(0))) return std::nullopt;
  return Trait{static_cast<uint64_t>(*name), static_cast<uint64_t>(*value), number};
}

}  // namespace

std::string encode(const Experience& experience) {
  std::string text;
  for (const auto& [kind, observations] : kQuantities) {
    for (const auto& [traits, amount] : experience.*observations) {
      FieldWriter fields(kind);
      fields.text("amount", fmt::format("{}", amount));
      for (const auto& [name, value, number] : traits.all()) {
        fields.text("trait",
                    fmt::format("{}:{}:{}", static_cast<int64_t>(name), static_cast<int64_t>(value),
                                number ? fmt::format("{}", *number) : ""));
      }
      (text += fields.line()) += '\n';
    }
  }
  return text;
}

void add_decoded(std::string_view text, Experience& experience) {
  while (const std::optional<std::string_view> line = take_whole_line(text)) {
    const FieldReader fields(*line);
    const std::optional<double> amount = parse_number(fields.text("amount"));
    std::vector<Trait> traits;
    const std::vector<std::string> given = fields.texts("trait");
    for (const std::string& one : given) {
      if (const std::optional<Trait> trait = decode_trait(one)) traits.push_back(*trait);
    }
    if (!amount || traits.size() != given.size()) continue;
    for (const auto& [kind, observations] : kQuantities) {
      if (fields.kind() == kind) (experience.*observations).push_back({Traits(traits), *amount});
    }
  }
}

Experience recall_experience(uint64_t number) {
  Experience experience;
  for (const std::string_view folder : {kTimesFolder, kGpuFolder})
    add_decoded(os::read_file(cache_path(folder, number)).value_or(""), experience);
  return experience;
}

void keep_experience(uint64_t number, const Experience& experience) {
  keep_in(cache_path(kTimesFolder, number), {.seconds = experience.seconds});
  keep_in(cache_path(kGpuFolder, number),
          {.gpu_bytes = experience.gpu_bytes, .gpu_percent = experience.gpu_percent});
}

}  // namespace muster
