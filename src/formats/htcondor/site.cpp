#include "formats/htcondor/site.h"

#include "base/mistake.h"
#include "base/strings.h"
#include "base/units.h"
#include "formats/htcondor/classad/evaluator.h"
#include "os/path.h"
#include "places/slurm/settings.h"

namespace muster::htcondor {
namespace {

using classad::Value;

// A shell or YAML has mostly taken the quotes off a string.
Value site_value_in(const std::string& text) {
  try {
    const classad::Expression expression = classad::parse(text);
    const bool is_plain = expression->kind != classad::Node::Kind::kBinary &&
                          classad::references_in(expression).empty();
    if (is_plain) return classad::evaluate(expression);
  } catch (const TextError&) {
    return Value::string(text);
  }
  return Value::string(text);
}

const std::vector<yaml::Entry>& entries_of(const yaml::Node& node, const char* example) {
  if (!node.is_map() && !node.is_blank())
    throw Mistake(node.span, "this must be a map", fmt::format("for example: {}", example));
  return node.entries;
}

Value site_value_of(const yaml::Node& node) {
  if (node.is_map()) throw Mistake(node.span, "an attribute holds one value or a list");
  if (node.is_scalar()) return node.quoted ? Value::string(node.text) : site_value_in(node.text);
  Value::List items;
  for (const yaml::Node& item : node.items) items.push_back(site_value_of(item));
  return Value::list(std::move(items));
}

classad::Ad read_attributes(const yaml::Node& node) {
  classad::Ad ad;
  for (const yaml::Entry& entry : entries_of(node, "{HasWeka: true}"))
    ad.set(entry.key.text, site_value_of(entry.value));
  return ad;
}

Meaning read_meaning(const yaml::Node& node) {
  if (node.text == "ignore") return {};
  const std::string key = node.entries.size() == 1 ? node.entries.front().key.text : "";
  if (key != "time" && key != "gpu_memory" && key != "slurm") {
    throw Mistake(node.span, "this does not say what the attribute means",
                  "write {time: 1h}, {gpu_memory: 1G}, {slurm: OPTION} or ignore");
  }
  const yaml::Node& value = node.entries.front().value;
  const auto amount = [&](const std::string& text) {
    return key == "time" ? parse_duration(text).count() : parse_bytes(text).count;
  };
  return located_at(value.span, [&]() -> Meaning {
    if (key == "slurm")
      return {.of = Meaning::Of::kSlurmOption, .option = slurm::setting_key(value.text)};
    Meaning meaning{.of = key == "time" ? Meaning::Of::kTime : Meaning::Of::kGpuMemory};
    if (!value.is_map()) meaning.unit = amount(value.text);
    for (const yaml::Entry& entry : value.entries)
      meaning.by_word[entry.key.text] = amount(entry.value.text);
    return meaning;
  });
}

void read_mounts(const yaml::Node& node, Site& site) {
  for (const yaml::Node& item : node.is_list() ? node.items : std::vector{node}) {
    site.mounts.push_back(os::expand_home(item.text));
    if (!site.mounts.back().starts_with('/')) {
      throw Mistake(item.span, "a mount starts with an absolute path",
                    "write /data, /data:/inside or /data:/inside:ro");
    }
  }
}

void read_section(const yaml::Entry& section, Site& site) {
  const std::string key = to_lower(section.key.text);
  if (key == "attributes") {
    site.attributes = read_attributes(section.value);
  } else if (key == "mounts") {
    read_mounts(section.value, site);
  } else if (key == "job_attributes") {
    for (const yaml::Entry& entry : entries_of(section.value, "{JobRunTime: {time: 1h}}")) {
      site.meanings[entry.key.text.substr(entry.key.text.starts_with('+') ? 1 : 0)] =
          read_meaning(entry.value);
    }
  } else if (key == "slurm_features") {
    for (const yaml::Entry& entry : entries_of(section.value, "{a100: {CUDACapability: 8.0}}")) {
      site.features.push_back({entry.key.text, read_attributes(entry.value)});
    }
  } else {
    throw Mistake(section.key.span, fmt::format("unknown setting '{}'", section.key.text),
                  suggest(key, {"attributes", "mounts", "job_attributes", "slurm_features"}));
  }
}

}  // namespace

Site read_site(const yaml::Node& config, const std::vector<std::string>& assignments,
               Diagnostics& diagnostics) {
  Site site;
  site.meanings["GPUMem"] = {.of = Meaning::Of::kGpuMemory, .unit = (1_MiB).count};
  attempt(diagnostics, [&] {
    for (const yaml::Entry& section : entries_of(config, "attributes: {HasWeka: true}"))
      read_section(section, site);
  });
  for (const std::string& assignment : assignments) {
    const size_t equals = assignment.find('=');
    const std::string_view name = trim(std::string_view(assignment).substr(0, equals));
    if (equals == std::string::npos || !is_identifier(name)) {
      throw UsageError(fmt::format("--attr: '{}' is not of the form NAME=VALUE", assignment),
                       "for example: --attr HasWeka=true");
    }
    site.given.set(name, site_value_in(std::string(trim(assignment.substr(equals + 1)))));
  }
  return site;
}

}  // namespace muster::htcondor
