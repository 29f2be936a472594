// A definition and the files that it draws on. Every function throws InputError.
#pragma once

#include <map>
#include <set>
#include <string>
#include <vector>

#include "formats/jube/element.h"
#include "formats/jube/tags.h"
#include "text/yaml.h"

namespace muster::jube {

// What the command line adds to a definition.
struct Choices {
  Tags tags;
  std::vector<std::string> include_path;
  std::vector<std::string> only_benchmarks;
  std::vector<std::string> not_benchmarks;
};

class Library {
 public:
  // Throws UsageError if there is no such file.
  Library(const std::string& main_file, const Choices& choices);

  // In both trees, what the tags rule out is gone, and what is included has been put in.
  const Element& main() const { return *main_; }
  const Element& load(const std::string& file, const SourceSpan& named_at);

  const std::string& home() const { return home_; }  // The main file's folder. Absolute.
  std::string folder_of(const Element& root) const;  // The absolute folder of a file from load().
  std::vector<std::string> files() const;            // All files that were read. Absolute.
  const Tags& tags() const { return tags_; }         // Includes the tags that the file selects.
  bool holds(std::string_view condition, const SourceSpan& span);

 private:
  std::string locate(const std::string& file, const SourceSpan& named_at) const;
  std::shared_ptr<const SourceFile> source_at(const std::string& path);
  const yaml::Node& yaml_at(const std::string& path);
  Element parse(const std::string& path, bool preamble_only);
  const Element& root_at(const std::string& path, const SourceSpan& named_at);
  void read_preamble(const std::string& path);
  void drop_ruled_out(Element& element);
  void splice_includes(Element& element);

  std::string home_;
  Tags tags_;
  std::vector<std::string> search_path_;
  size_t own_paths_end_ = 0;  // Where the file's own entries go in search_path_.
  size_t included_elements_ = 0;
  std::map<std::string, std::shared_ptr<const SourceFile>> sources_;
  std::map<std::string, yaml::Node> documents_;
  std::map<std::string, Element> roots_;
  std::set<std::string> being_read_;
  const Element* main_ = nullptr;
};

// Whether `text` is a JUBE definition, in either form.
bool is_definition(const std::string& path, std::string_view text);

}  // namespace muster::jube
