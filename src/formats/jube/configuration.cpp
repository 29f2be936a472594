#include "formats/jube/configuration.h"

#include <algorithm>

#include "base/errors.h"
#include "base/strings.h"
#include "formats/jube/schema.h"
#include "formats/jube/xml.h"
#include "os/path.h"

namespace muster::jube {
namespace {

constexpr int kLongestChain = 100;
constexpr std::string_view kJubeVersion = "2.7.1";

std::vector<const Element*> sets_in(const Element& element) {
  std::vector<const Element*> sets;
  for (const Element& child : element.children) {
    if (is_set(child.name)) {
      sets.push_back(&child);
    } else {
      std::ranges::copy(sets_in(child), std::back_inserter(sets));
    }
  }
  return sets;
}

bool is_analysis(const Element& element) {
  return element.name == "patternset" || element.name == "analyser" || element.name == "result";
}

class Assembler {
 public:
  explicit Assembler(Library& library) : library_(library) {}

  Element assemble(const Element& written) {
    Element benchmark{.name = written.name, .attributes = written.attributes, .span = written.span};
    for (const Element& set : library_.main().children) {
      if (is_set(set.name)) benchmark.children.push_back(complete(set, library_.main(), 0));
    }
    for (const Element& child : written.children) {
      Element& own = benchmark.children.emplace_back(
          is_set(child.name) ? complete(child, library_.main(), 0) : child);
      if (own.name == "analyzer") own.name = "analyser";
      for (Element& use : own.children) {
        if (use.name == "use" && !use.get("from").empty()) import(use, own.name == "analyser");
      }
    }
    std::ranges::move(imported_, std::back_inserter(benchmark.children));
    return benchmark;
  }

 private:
  // `set` with the entries of its `init_with` set in front of its own.
  Element complete(Element set, const Element& file, int depth) {
    const std::string folder = os::relative_path(library_.folder_of(file), library_.home());
    for (Element& entry : set.children) {
      if (entry.name != "copy" && entry.name != "link") continue;
      entry.set("file_path_ref", os::normal_path(os::join_path(folder.empty() ? "." : folder,
                                                               entry.get("file_path_ref", "."))));
    }
    const std::vector<std::string> origin = split_names(set.get("init_with"), ':');
    if (origin.empty()) return set;
    const SourceSpan span = set.span_of("init_with");
    if (depth > kLongestChain) refuse(span, "this set starts from itself", "break the circle");

    const Element& other = library_.load(origin[0], span);
    const std::string name = origin.size() > 1 ? origin[1] : set.get("name");
    const auto is_alike = [&](const Element& candidate) { return candidate.name == set.name; };
    const Element base =
        complete(find_set(other, origin[0], name, is_alike, span), other, depth + 1);
    set.children.insert(set.children.begin(), base.children.begin(), base.children.end());
    if (set.find("duplicate") == nullptr && base.find("duplicate") != nullptr) {
      set.set("duplicate", base.get("duplicate"));
    }
    set.erase("init_with");
    return set;
  }

  template <typename Filter>
  static const Element& find_set(const Element& root, const std::string& file,
                                 const std::string& name, const Filter& fits,
                                 const SourceSpan& span) {
    std::vector<std::string> names;
    for (const Element* set : sets_in(root)) {
      if (!fits(*set)) continue;
      if (set->get("name") == name) return *set;
      names.push_back(set->get("name"));
    }
    refuse(span, fmt::format("'{}' has no such set as '{}'", file, name), suggest(name, names));
  }

  // A name with a parameter in it may come to mean any of the sets after the file's name, or any
  // at all if none is listed there.
  void import(Element& use, bool takes_patterns) {
    std::vector<std::string> names = split_names(use.get("from"), ':');
    if (names.empty()) refuse(use.span_of("from"), "'from' names no file");
    const std::string file = names.front();
    names.erase(names.begin());
    const Element& root = library_.load(file, use.span_of("from"));
    const auto fits = [&](const Element& set) {
      return (set.name == "patternset") == takes_patterns;
    };
    const std::string prefix = fmt::format("jube_{}_", file);

    const bool lists_candidates = !names.empty();
    std::vector<std::string> renamed;
    for (const std::string& name : split_names(use.text)) {
      renamed.push_back(prefix + name);
      if (name.find('$') == std::string::npos) {
        names.push_back(name);
      } else if (!lists_candidates) {
        for (const Element* set : sets_in(root)) {
          if (fits(*set)) names.push_back(set->get("name"));
        }
      }
    }
    use.text = join(renamed, ",");
    use.erase("from");
    for (const std::string& name : names) {
      if (!imported_names_.insert(prefix + name).second) continue;
      imported_.push_back(complete(find_set(root, file, name, fits, use.span), root, 0));
      imported_.back().set("name", prefix + name);
    }
  }

  Library& library_;
  std::vector<Element> imported_;
  std::set<std::string> imported_names_;
};

void check_tags(const Element& parent, Library& library) {
  for (const Element* check : parent.all("check_tags")) {
    if (library.holds(check->text, check->span)) continue;
    refuse(check->span, fmt::format("the tags must satisfy '{}'", trim(check->text)),
           "set them with --tag");
  }
  for (const Element* tags : parent.all("tags")) check_tags(*tags, library);
}

std::vector<const Element*> select_benchmarks(const Element& root, Choices choices) {
  const bool is_chosen = !choices.only_benchmarks.empty();
  for (const Element* selection : root.all("selection")) {
    for (const Element& rule : selection->children) {
      if (rule.name == "tag" || (rule.name == "only" && is_chosen)) continue;
      auto& names = rule.name == "only" ? choices.only_benchmarks : choices.not_benchmarks;
      std::ranges::copy(split_names(rule.text), std::back_inserter(names));
    }
  }
  std::vector<const Element*> benchmarks = root.all("benchmark");
  if (benchmarks.empty()) {
    refuse(root.span, "there is no benchmark in this file",
           "a definition is <jube><benchmark name=\"...\" outpath=\"...\">; a tag may hide it");
  }
  std::vector<std::string> names;
  std::erase_if(benchmarks, [&](const Element* benchmark) {
    const std::string& name = names.emplace_back(benchmark->get("name"));
    return std::ranges::count(choices.not_benchmarks, name) > 0 ||
           (!choices.only_benchmarks.empty() &&
            std::ranges::count(choices.only_benchmarks, name) == 0);
  });
  if (benchmarks.empty())
    throw UsageError("no benchmark is selected", "there are " + join(names, ", "));
  return benchmarks;
}

}  // namespace

std::vector<Configuration> configure(const std::string& file, const Choices& choices,
                                     Diagnostics& diagnostics) {
  Library library(file, choices);
  check_tags(library.main(), library);
  std::vector<Configuration> configurations;
  for (const Element* written : select_benchmarks(library.main(), choices)) {
    Element benchmark = Assembler(library).assemble(*written);
    drop_unknown(benchmark, diagnostics);
    const std::string home =
        os::real_path(os::join_path(library.home(), benchmark.get("file_path_ref", ".")));
    if (benchmark.get("name").empty()) benchmark.set("name", std::string(os::stem_of(file)));
    configurations.push_back({std::move(benchmark), library.tags(), home, library.files()});
  }
  return configurations;
}

std::string configuration_path(const std::string& run_dir) {
  return run_dir + "/configuration.xml";
}

Configuration load_configuration(const std::string& run_dir) {
  Element root = read_xml_file(configuration_path(run_dir));
  Configuration configuration;
  for (const Element* tag : find_by_path(root, "selection/tag")) {
    configuration.tags.emplace(trim(tag->text));
  }
  Element* benchmark = find_named(root.children, "benchmark");
  if (benchmark == nullptr) refuse(root.span, "there is no benchmark in this file");
  configuration.home =
      os::normal_path(os::join_path(run_dir, benchmark->get("file_path_ref", ".")));
  configuration.benchmark = std::move(*benchmark);
  for (Element& child : configuration.benchmark.children) {
    if (child.name == "analyzer") child.name = "analyser";
  }
  return configuration;
}

std::string configuration_text(const Configuration& configuration, const std::string& run_dir) {
  Element root{.name = "jube"};
  root.set("version", std::string(kJubeVersion));
  if (!configuration.tags.empty()) {
    Element& selection = root.add("selection");
    for (const std::string& tag : configuration.tags) selection.add("tag", tag);
  }
  root.children.push_back(configuration.benchmark);
  root.children.back()
      .set("file_path_ref", os::relative_path(configuration.home, run_dir))
      .set("outpath", "..");
  return xml_document(root);
}

void take_analysis(Configuration& configuration, const Configuration& newer) {
  std::vector<Element>& children = configuration.benchmark.children;
  std::erase_if(children, is_analysis);
  std::ranges::copy_if(newer.benchmark.children, std::back_inserter(children), is_analysis);
}

bool runs_alike(const Configuration& a, const Configuration& b) {
  const auto text_of = [](const Configuration& configuration) {
    std::string text;
    for (const Element& child : configuration.benchmark.children) {
      if (!is_analysis(child) && child.name != "comment") append_xml(text, child);
    }
    return text;
  };
  return a.tags == b.tags && text_of(a) == text_of(b);
}

}  // namespace muster::jube
