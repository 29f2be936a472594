// A command of a description. No shell reads it, so what fills a hole stays within its word.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "text/python/template.h"
#include "text/yaml.h"

namespace muster::described {

using Values = std::map<std::string, python::Value, std::less<>>;

class CommandWords {
 public:
  CommandWords() = default;
  // From a list of words, or a text with blanks between them. Holes may use the names in `sample`,
  // and are tried on it. Throws Mistake.
  CommandWords(const yaml::Node& node, const Values& sample);

  bool empty() const { return words_.empty(); }
  bool uses(std::string_view name) const;
  // Leaves out a word whose holes leave nothing of it. Throws Error.
  std::vector<std::string> with(const Values& values) const;

 private:
  std::vector<python::Template> words_;
};

}  // namespace muster::described
