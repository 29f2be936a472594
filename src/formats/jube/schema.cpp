#include "formats/jube/schema.h"

#include <algorithm>
#include <array>

#include "base/strings.h"

namespace muster::jube {
namespace {

struct Shape {
  std::string_view element;
  std::string_view attributes;
  std::string_view children;
};

constexpr std::string_view kFileAttributes =
    "source_dir target_dir name rel_path_ref file_path_ref separator active directory";

constexpr std::array<Shape, 25> kShapes = {{
    {"jube", "version",
     "benchmark parameterset fileset substituteset patternset include-path selection tags "
     "check_tags"},
    {"include-path", "", "path"},
    {"selection", "", "only not tag"},
    {"tags", "forced", "tag check_tags"},
    {"benchmark", "name outpath file_path_ref",
     "comment parameterset fileset substituteset patternset step analyser analyzer result"},
    {"parameterset", "name init_with duplicate", "parameter"},
    {"parameter", "name mode type unit separator export update_mode duplicate", ""},
    {"fileset", "name init_with", "copy link prepare"},
    {"copy", kFileAttributes, ""},
    {"link", kFileAttributes, ""},
    {"prepare", "stdout stderr work_dir active", ""},
    {"substituteset", "name init_with", "iofile sub"},
    {"iofile", "in out out_mode", ""},
    {"sub", "source dest mode", ""},
    {"patternset", "name init_with", "pattern"},
    {"pattern", "name default unit mode type dotall", ""},
    {"step",
     "name depend work_dir suffix shared active export max_async iterations cycles procs "
     "do_log_file",
     "use do"},
    {"do", "stdout stderr work_dir active done_file error_file break_file shared", ""},
    {"analyser", "name reduce", "use analyse"},
    {"analyse", "step", "file"},
    {"file", "use", ""},
    {"result", "name result_dir", "use table database syslog"},
    {"table", "name style sort separator transpose filter", "column"},
    {"database", "name primekeys file filter", "key"},
    {"syslog", "name address host port sort format filter", "key"},
}};
constexpr Shape kColumn = {"column", "colw format title primekey", ""};
constexpr Shape kPlain = {"", "from", ""};

const Shape& shape_of(std::string_view element) {
  if (element == "column" || element == "key") return kColumn;
  const auto* found =
      std::ranges::find(kShapes, element == "analyzer" ? "analyser" : element, &Shape::element);
  return found != kShapes.end() ? *found : kPlain;
}

bool lists(std::string_view names, std::string_view name) {
  return !name.empty() && std::ranges::count(split(names, ' '), name) > 0;
}

}  // namespace

bool is_child_of(std::string_view parent, std::string_view child) {
  return child == "include" || lists(shape_of(parent).children, child);
}

bool is_set(std::string_view element) {
  return lists("parameterset fileset substituteset patternset", element);
}

void drop_unknown(Element& element, Diagnostics& diagnostics) {
  const Shape& shape = shape_of(element.name);
  std::erase_if(element.attributes, [&](const Attribute& attribute) {
    if (lists(shape.attributes, attribute.name)) return false;
    std::vector<std::string> known =
        split_names(fmt::format("{} {} tag", shape.attributes, shape.children), ' ');
    std::erase(known, "file_path_ref");
    diagnostics
        .warning(attribute.span, "'{}' has no attribute '{}', so this is ignored", element.name,
                 attribute.name)
        .hint(suggest(attribute.name, known));
    return true;
  });
  std::erase_if(element.children, [&](const Element& child) {
    if (lists(shape.children, child.name)) return false;
    diagnostics
        .warning(child.span, "'{}' cannot hold '{}', so this is ignored", element.name, child.name)
        .hint(suggest(child.name, split_names(shape.children, ' ')));
    return true;
  });
  for (Element& child : element.children) drop_unknown(child, diagnostics);
}

}  // namespace muster::jube
