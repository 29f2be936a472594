// The descriptions that the tests use.
#pragma once

#include <algorithm>
#include <filesystem>
#include <string>

#include "os/file.h"
#include "places/described/catalogue.h"

namespace muster::described {

inline std::vector<Description> catalogue_of(const std::string& config, Diagnostics& diagnostics) {
  const auto file = std::make_shared<const SourceFile>(SourceFile{"config.yaml", config});
  const yaml::Node root = yaml::parse(file, diagnostics).value();
  return read_catalogue(root.entries.at(0).value, {"slurm"}, diagnostics);
}

inline Description description_in(const std::string& config, const std::string& name) {
  Diagnostics diagnostics;
  const std::vector<Description> all = catalogue_of(config, diagnostics);
  if (diagnostics.has_errors()) throw std::runtime_error(diagnostics.render());
  return all.at(std::ranges::find(all, name, &Description::name) - all.begin());
}

inline Description gridengine(const std::string& amendments = "") {
  return description_in("clusters: {gridengine: {" + amendments + "}}", "gridengine");
}

// The manual's block that describes this cluster alone.
inline std::string block_in_manual(const std::string& name) {
  const auto page =
      std::filesystem::path(__FILE__).parent_path() / "../../../../docs/other-clusters.md";
  const std::string text = os::read_file(page).value();
  const size_t start = text.find("```yaml\nclusters:\n  " + name + ":\n");
  const std::string rest = text.substr(start).substr(std::string_view("```yaml\n").size());
  return rest.substr(0, rest.find("```"));
}

inline Description from_manual(const std::string& name) {
  return description_in(block_in_manual(name), name);
}

}  // namespace muster::described
