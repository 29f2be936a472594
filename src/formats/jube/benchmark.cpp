#include "formats/jube/benchmark.h"

namespace muster::jube {

std::string_view name_of(Type type) {
  if (type == Type::kString) return "string";
  return type == Type::kInt ? "int" : "float";
}

Type parse_type(std::string_view name) {
  if (name == "int") return Type::kInt;
  return name == "float" ? Type::kFloat : Type::kString;
}

std::vector<size_t> Benchmark::ancestors_of(size_t step) const {
  std::vector<size_t> found = steps[step].depends;
  for (size_t next = 0; next < found.size(); ++next) {
    for (const size_t parent : steps[found[next]].depends) {
      if (std::ranges::count(found, parent) == 0) found.push_back(parent);
    }
  }
  return found;
}

std::vector<std::string> Benchmark::usable_sets() const {
  std::vector<std::string> names;
  names.reserve(parameter_sets.size() + file_sets.size() + substitute_sets.size());
  for (const ParameterSet& set : parameter_sets) names.push_back(set.name);
  for (const FileSet& set : file_sets) names.push_back(set.name);
  for (const SubstituteSet& set : substitute_sets) names.push_back(set.name);
  return names;
}

}  // namespace muster::jube
