#include "formats/jube/read_sets.h"

#include <array>
#include <set>

#include "base/strings.h"
#include "formats/jube/attribute_reader.h"
#include "formats/jube/parameters.h"

namespace muster::jube {
namespace {

// A later entry takes the place of an earlier one with the same key.
template <typename Entry>
void put(std::vector<Entry>& entries, Entry entry, std::string Entry::*key) {
  const auto earlier = std::ranges::find(entries, entry.*key, key);
  if (earlier == entries.end()) {
    entries.push_back(std::move(entry));
  } else {
    *earlier = std::move(entry);
  }
}

Parameter read_parameter(const Element& element, Diagnostics& diagnostics) {
  constexpr std::array kModes = {Mode::kText, Mode::kPython, Mode::kShell,
                                 Mode::kPerl, Mode::kEnv,    Mode::kTag};
  const AttributeReader reader(element, diagnostics);
  return {.name = reader.identifier(),
          .text = reader.text(),
          .separator = reader.separator(),
          .unit = element.get("unit"),
          .type = reader.type(),
          .mode = kModes[reader.choice("mode", {"text", "python", "shell", "perl", "env", "tag"})],
          .update = static_cast<UpdateMode>(
              reader.choice("update_mode", {"never", "use", "step", "cycle", "always"})),
          .is_exported = reader.flag("export"),
          .span = element.span};
}

void concatenate(Parameter& later, const Parameter& earlier, Diagnostics& diagnostics) {
  if (later.mode != Mode::kText || earlier.mode != Mode::kText ||
      later.separator != earlier.separator) {
    diagnostics.error(later.span, "'{}' cannot be joined with its earlier definition", later.name)
        .hint("both must be text, with the same separator");
  }
  std::set<std::string> values;
  for (const std::string& text : {earlier.text, later.text}) {
    for (std::string& value : split_values(text, later.separator)) values.insert(std::move(value));
  }
  later.text = join({values.begin(), values.end()}, later.separator);
}

ParameterSet read_parameter_set(const Element& element, Diagnostics& diagnostics) {
  ParameterSet set{element.get("name")};
  AttributeReader(element, diagnostics).choice("duplicate", {"replace", "concat", "error"});
  for (const Element& child : element.children) {
    Parameter parameter = read_parameter(child, diagnostics);
    parameter.set = set.name;
    const bool has_own_rule = AttributeReader(child, diagnostics)
                                  .choice("duplicate", {"none", "replace", "concat", "error"}) > 0;
    const std::string rule = (has_own_rule ? child : element).get("duplicate");
    if (const Parameter* earlier = find_named(set.parameters, parameter.name)) {
      if (rule == "concat") concatenate(parameter, *earlier, diagnostics);
      if (rule == "error") {
        diagnostics.error(child.span, "'{}' is defined twice in '{}'", parameter.name, set.name)
            .hint("remove one, or change 'duplicate'");
      }
    }
    put(set.parameters, std::move(parameter), &Parameter::name);
  }
  return set;
}

FileSet read_file_set(const Element& element, Diagnostics& diagnostics) {
  FileSet set{element.get("name")};
  for (const Element& child : element.children) {
    if (child.name == "prepare") {
      set.entries.push_back(
          {.kind = FileEntry::Kind::kPrepare, .operation = read_operation(child, diagnostics)});
      continue;
    }
    const AttributeReader reader(child, diagnostics);
    const std::vector<std::string> paths = split_values(reader.text(), reader.separator());
    const std::vector<std::string> names = child.find("name") != nullptr
                                               ? split_values(child.get("name"), reader.separator())
                                               : std::vector<std::string>(paths.size());
    if (reader.text().empty()) diagnostics.error(child.span, "'{}' names no file", child.name);
    if (names.size() != paths.size()) {
      diagnostics.error(child.span_of("name"), "there are {} for {}",
                        count_of(std::ssize(names), "name"), count_of(std::ssize(paths), "file"));
      continue;
    }
    for (size_t i = 0; i < paths.size(); ++i) {
      if (paths[i].empty()) continue;
      set.entries.push_back(
          {.kind = child.name == "copy" ? FileEntry::Kind::kCopy : FileEntry::Kind::kLink,
           .path = paths[i],
           .name = names[i],
           .source_dir = child.get("source_dir", child.get("directory")),
           .target_dir = child.get("target_dir"),
           .base = child.get("file_path_ref", "."),
           .is_internal = reader.choice("rel_path_ref", {"external", "internal"}) == 1,
           .operation = {.active = child.get("active")}});
    }
  }
  return set;
}

SubstituteSet read_substitute_set(const Element& element, Diagnostics& diagnostics) {
  SubstituteSet set{element.get("name")};
  for (const Element& child : element.children) {
    const AttributeReader reader(child, diagnostics);
    if (child.name == "sub") {
      put(set.rules,
          {reader.required("source"), child.get("dest", reader.text()),
           reader.choice("mode", {"text", "regex"}) == 1},
          &SubstituteSet::Rule::source);
      continue;
    }
    SubstituteSet::File file{reader.required("in"), reader.required("out"),
                             reader.choice("out_mode", {"w", "a"}) == 1};
    if (!file.appends) {
      std::erase_if(set.files, [&](const auto& earlier) { return earlier.out == file.out; });
    }
    set.files.push_back(std::move(file));
  }
  return set;
}

PatternSet read_pattern_set(const Element& element, Diagnostics& diagnostics) {
  constexpr std::array kModes = {Mode::kPattern, Mode::kText, Mode::kPython,
                                 Mode::kShell,   Mode::kPerl, Mode::kEnv};
  PatternSet set{element.get("name")};
  for (const Element& child : element.children) {
    const AttributeReader reader(child, diagnostics);
    put(set.patterns,
        {.name = reader.identifier(),
         .text = reader.text(),
         .unit = child.get("unit"),
         .fallback = child.find("default") ? std::optional(child.get("default")) : std::nullopt,
         .type = reader.type(),
         .mode =
             kModes[reader.choice("mode", {"pattern", "text", "python", "shell", "perl", "env"})],
         .dot_all = reader.flag("dotall"),
         .span = child.span},
        &Pattern::name);
  }
  return set;
}

}  // namespace

void read_set(const Element& element, Benchmark& benchmark, Diagnostics& diagnostics) {
  const std::string name = AttributeReader(element, diagnostics).required("name");
  const bool is_taken = element.name == "patternset"
                            ? find_named(benchmark.pattern_sets, name) != nullptr
                            : std::ranges::count(benchmark.usable_sets(), name) > 0;
  if (is_taken) {
    diagnostics.error(element.span_of("name"), "there is already a set called '{}'", name)
        .hint("rename one of them, or give them tags that exclude each other");
  } else if (element.name == "parameterset") {
    benchmark.parameter_sets.push_back(read_parameter_set(element, diagnostics));
  } else if (element.name == "fileset") {
    benchmark.file_sets.push_back(read_file_set(element, diagnostics));
  } else if (element.name == "substituteset") {
    benchmark.substitute_sets.push_back(read_substitute_set(element, diagnostics));
  } else {
    benchmark.pattern_sets.push_back(read_pattern_set(element, diagnostics));
  }
}

Operation read_operation(const Element& element, Diagnostics& diagnostics) {
  const AttributeReader reader(element, diagnostics);
  return {.command = reader.text(),
          .active = element.get("active"),
          .stdout_file = element.get("stdout", "stdout"),
          .stderr_file = element.get("stderr", "stderr"),
          .work_dir = element.get("work_dir"),
          .done_file = element.get("done_file"),
          .error_file = element.get("error_file"),
          .break_file = element.get("break_file"),
          .is_shared = reader.flag("shared")};
}

}  // namespace muster::jube
