#include "formats/jube/library.h"

#include <algorithm>
#include <cerrno>
#include <cstring>

#include "base/errors.h"
#include "base/strings.h"
#include "formats/jube/substitution.h"
#include "formats/jube/xml.h"
#include "formats/jube/yaml_form.h"
#include "os/file.h"
#include "os/path.h"
#include "os/process.h"
#include "text/regex.h"

namespace muster::jube {
namespace {

constexpr size_t kLargestFile = 16 << 20;
constexpr size_t kMostIncludedElements = 1'000'000;

std::string absolute(const std::string& path) {
  return os::normal_path(os::join_path(os::real_path("."), path));
}

size_t size_of(const Element& element) {
  size_t size = 1;
  for (const Element& child : element.children) size += size_of(child);
  return size;
}

}  // namespace

Library::Library(const std::string& main_file, const Choices& choices)
    : home_(os::real_path(os::parent_of(main_file))), tags_(choices.tags) {
  for (const std::string& folder : choices.include_path) search_path_.push_back(absolute(folder));
  own_paths_end_ = search_path_.size();
  for (const std::string& folder :
       split_names(os::variable("JUBE_INCLUDE_PATH").value_or(""), ':')) {
    search_path_.push_back(absolute(folder));
  }
  search_path_.push_back(home_);

  const std::string path = os::join_path(home_, os::name_of(main_file));
  read_preamble(path);
  main_ = &root_at(path, {});
}

const Element& Library::load(const std::string& file, const SourceSpan& named_at) {
  return root_at(locate(file, named_at), named_at);
}

std::string Library::folder_of(const Element& root) const {
  const auto found =
      std::ranges::find_if(roots_, [&](const auto& entry) { return &entry.second == &root; });
  return found != roots_.end() ? os::parent_of(found->first) : home_;
}

std::vector<std::string> Library::files() const {
  std::vector<std::string> paths;
  paths.reserve(sources_.size());
  for (const auto& [path, source] : sources_) paths.push_back(path);
  return paths;
}

bool Library::holds(std::string_view condition, const SourceSpan& span) {
  try {
    return jube::holds(condition, tags_);
  } catch (const Error& error) {
    refuse(span, error.what(), error.hint());
  }
}

std::string Library::locate(const std::string& file, const SourceSpan& named_at) const {
  std::vector<std::string> folders = search_path_;
  if (named_at.file) folders.push_back(os::parent_of(absolute(named_at.file->name)));
  std::vector<std::string> shown;
  for (const std::string& folder : folders) {
    const std::string path = os::join_path(folder, file);
    if (os::is_regular(path)) {
      return os::join_path(os::real_path(os::parent_of(path)), os::name_of(path));
    }
    if (std::ranges::count(shown, folder) == 0) shown.push_back(folder);
  }
  refuse(named_at, fmt::format("'{}' was not found in {}", file, join(shown, ", ")),
         "name its folder with --include-path, or in JUBE_INCLUDE_PATH");
}

std::shared_ptr<const SourceFile> Library::source_at(const std::string& path) {
  if (const auto known = sources_.find(path); known != sources_.end()) return known->second;
  const std::string name = os::short_path(path);
  auto bytes = os::read_file(path, kLargestFile + 1);
  if (!bytes) throw UsageError(fmt::format("cannot read '{}': {}", name, std::strerror(errno)));
  if (bytes->size() > kLargestFile) {
    throw UsageError(fmt::format("'{}' is larger than {} MiB", name, kLargestFile >> 20));
  }
  return sources_[path] = decode_definition(name, *bytes);
}

const yaml::Node& Library::yaml_at(const std::string& path) {
  if (const auto known = documents_.find(path); known != documents_.end()) return known->second;
  Diagnostics diagnostics;
  auto document = yaml::parse(source_at(path), diagnostics, yaml::Rules::kLenient);
  diagnostics.throw_if_errors();
  return documents_[path] = std::move(document).value_or(yaml::Node());
}

Element Library::parse(const std::string& path, bool preamble_only) {
  const auto source = source_at(path);
  if (looks_like_xml(source->text)) return parse_xml(source);
  const YamlLoader load_yaml = [this](const std::string& file,
                                      const SourceSpan& span) -> const yaml::Node& {
    return yaml_at(locate(file, span));
  };
  return preamble_only ? preamble_from_yaml(yaml_at(path), load_yaml)
                       : element_from_yaml(yaml_at(path), load_yaml);
}

const Element& Library::root_at(const std::string& path, const SourceSpan& named_at) {
  if (const auto known = roots_.find(path); known != roots_.end()) return known->second;
  if (!being_read_.insert(path).second) {
    refuse(named_at, fmt::format("'{}' includes itself", os::short_path(path)), "break the circle");
  }
  Element root = parse(path, false);
  drop_ruled_out(root);
  splice_includes(root);
  being_read_.erase(path);
  return roots_[path] = std::move(root);
}

// An included file may hold further folders to look in, so this takes one element after another.
void Library::read_preamble(const std::string& path) {
  Element root = parse(path, true);
  for (const Element* selection : root.all("selection")) {
    if (!holds(selection->get("tag"), selection->span)) continue;
    for (const Element* tag : selection->all("tag")) {
      if (!holds(tag->get("tag"), tag->span)) continue;
      for (std::string& name : split_names(tag->text)) tags_.insert(std::move(name));
    }
  }
  drop_ruled_out(root);
  const auto add_folder = [&](const Element& element) {
    if (trim(element.text).empty()) return;
    search_path_.insert(search_path_.begin() + static_cast<ptrdiff_t>(own_paths_end_++),
                        os::real_path(os::join_path(home_, expand_path(trim(element.text)))));
  };
  const auto add_lists_of = [&](const Element& parent) {
    for (const Element* list : parent.all("include-path")) {
      add_folder(*list);
      for (const Element& entry : list->children) {
        Element one{.children = {entry}};
        splice_includes(one);
        for (const Element& folder : one.children) add_folder(folder);
      }
    }
  };
  add_lists_of(root);
  for (const Element* include : root.all("include")) {
    Element brought{.children = {*include}};
    try {
      splice_includes(brought);
    } catch (const InputError&) {
      being_read_.clear();  // A later folder may have the file. If not, root_at() reports it.
      continue;
    }
    add_lists_of(brought);
  }
}

void Library::drop_ruled_out(Element& element) {
  std::erase_if(element.children, [&](const Element& child) {
    return !holds(child.get("tag"), child.span_of("tag"));
  });
  for (Element& child : element.children) {
    child.erase("tag");
    drop_ruled_out(child);
  }
}

void Library::splice_includes(Element& element) {
  std::vector<Element> children;
  for (Element& child : element.children) {
    if (child.name != "include") {
      splice_includes(child);
      children.push_back(std::move(child));
      continue;
    }
    if (child.get("from").empty()) refuse(child.span, "'include' needs the attribute 'from'");
    const Element& root = load(child.get("from"), child.span_of("from"));
    std::vector<const Element*> found;
    try {
      found = find_by_path(root, child.get("path", "."));
    } catch (const Error& error) {
      refuse(child.span_of("path"), error.what(), "write it like step[@name='run']/do");
    }
    if (found == std::vector{&root} && root.name == "jube") found = find_by_path(root, "*");
    for (const Element* included : found) {
      included_elements_ += size_of(*included);
      if (included_elements_ > kMostIncludedElements) {
        refuse(child.span, fmt::format("more than {} elements are included",
                                       with_commas(kMostIncludedElements)));
      }
      children.push_back(*included);
    }
  }
  element.children = std::move(children);
}

bool is_definition(const std::string& path, std::string_view text) {
  if (looks_like_xml(text)) return true;
  // Looking for keys spares a campaign a second parse, and decides for YAML that does not parse.
  static const Regex own_key(
      R"(^(?:[- ]*["']?outpath|["']?(?:benchmark|jube|parameterset|include-path|step))["']?\s*:|\A\s*\{)",
      {.multiline = true});
  static const Regex campaign_key(R"(^(?:steps|run|params)\s*:)", {.multiline = true});
  if (!own_key.search(text)) return false;
  Diagnostics ignored;
  const auto document =
      yaml::parse(std::make_shared<SourceFile>(SourceFile{path, std::string(text)}), ignored,
                  yaml::Rules::kLenient);
  return document ? is_definition(*document)
                  : !campaign_key.search(text) && !trim(text).starts_with('{');
}

}  // namespace muster::jube
