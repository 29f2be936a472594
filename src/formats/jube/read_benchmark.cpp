#include "base/strings.h"
#include "formats/jube/attribute_reader.h"
#include "formats/jube/benchmark.h"
#include "formats/jube/read_sets.h"
#include "formats/jube/schema.h"

namespace muster::jube {
namespace {

class Reader {
 public:
  explicit Reader(Diagnostics& diagnostics) : diagnostics_(diagnostics) {}

  Benchmark read(const Element& element) && {
    benchmark_.name = element.get("name");
    for (const Element& child : element.children) {
      if (child.name == "comment") benchmark_.comment = trim(child.text);
      if (is_set(child.name)) read_set(child, benchmark_, diagnostics_);
    }
    const std::vector<const Element*> steps = element.all("step");
    for (const Element* step : steps) read_step(*step);
    for (size_t step = 0; step < steps.size(); ++step) link_step(step, *steps[step]);
    for (const Element* analyser : element.all("analyser")) read_analyser(*analyser);
    for (const Element* result : element.all("result")) read_results(*result);
    return std::move(benchmark_);
  }

 private:
  // Gives the place of `name` among `known`, or reports that it is missing.
  std::optional<size_t> look_up(const std::string& name, const std::vector<std::string>& known,
                                std::string_view what, const SourceSpan& span) {
    const size_t place = std::ranges::find(known, name) - known.begin();
    if (place < known.size()) return place;
    diagnostics_.error(span, "there is no {} called '{}'", what, name).hint(suggest(name, known));
    return std::nullopt;
  }

  // The names of steps and results become those of files.
  template <typename Items>
  std::string new_name(const Element& element, const Items& earlier) {
    std::string name = AttributeReader(element, diagnostics_).required("name");
    if (find_named(earlier, name) != nullptr) {
      diagnostics_.error(element.span_of("name"), "the name '{}' is used twice", name)
          .hint("rename one of them, or give them tags that exclude each other");
    } else if (name.find('/') != std::string::npos) {
      diagnostics_.error(element.span_of("name"), "the name '{}' has a '/' in it", name);
    }
    return name;
  }

  std::vector<std::string> uses_of(const Element& element, const std::vector<std::string>& known,
                                   std::string_view what) {
    std::vector<std::string> names;
    for (const Element* use : element.all("use")) {
      for (std::string& name : split_names(use->text)) {
        if (look_up(name, known, what, use->span)) names.push_back(std::move(name));
      }
    }
    return names;
  }

  void read_step(const Element& element) {
    const AttributeReader reader(element, diagnostics_);
    StepDefinition step{.name = new_name(element, benchmark_.steps),
                        .active = element.get("active"),
                        .work_dir = element.get("work_dir"),
                        .suffix = element.get("suffix"),
                        .shared = element.get("shared"),
                        .max_async = element.get("max_async"),
                        .do_log_file = element.get("do_log_file"),
                        .exports = reader.flag("export"),
                        .iterations = reader.count("iterations", 1, 1),
                        .cycles = reader.count("cycles", 1, 1),
                        .procs = reader.count("procs", 1, 1),
                        .span = element.span_of("name")};
    for (const Element* use : element.all("use")) {
      for (std::string& name : split_names(use->text)) {
        if (name.find('$') == std::string::npos)
          look_up(name, benchmark_.usable_sets(), "set", use->span);
        step.uses.push_back({std::move(name), use->span});
      }
    }
    for (const Element* operation : element.all("do")) {
      step.operations.push_back(read_operation(*operation, diagnostics_));
      if (step.operations.back().is_shared && step.shared.empty()) {
        diagnostics_.error(operation->span_of("shared"), "a shared 'do' needs a shared folder")
            .hint("give the step an attribute such as shared=\"shared\"");
      }
    }
    benchmark_.steps.push_back(std::move(step));
  }

  void link_step(size_t step, const Element& element) {
    std::vector<size_t>& depends = benchmark_.steps[step].depends;
    for (const std::string& name : split_names(element.get("depend"))) {
      const auto parent =
          look_up(name, names_of(benchmark_.steps), "step", element.span_of("depend"));
      if (parent && std::ranges::count(depends, *parent) == 0) depends.push_back(*parent);
    }
    if (std::ranges::count(benchmark_.ancestors_of(step), step) > 0) {
      diagnostics_.error(element.span_of("depend"), "'{}' depends on itself, directly or not",
                         benchmark_.steps[step].name);
    }
  }

  void read_analyser(const Element& element) {
    const std::vector<std::string> sets = names_of(benchmark_.pattern_sets);
    Analyser analyser{.name = new_name(element, benchmark_.analysers),
                      .uses = uses_of(element, sets, "pattern set"),
                      .reduces = AttributeReader(element, diagnostics_).flag("reduce", true),
                      .span = element.span_of("name")};
    for (const Element* analyse : element.all("analyse")) {
      const auto step = look_up(analyse->get("step"), names_of(benchmark_.steps), "step",
                                analyse->span_of("step"));
      if (!step) continue;
      auto target = std::ranges::find(analyser.targets, *step, &Analyser::Target::step);
      if (target == analyser.targets.end()) target = analyser.targets.insert(target, {*step});
      for (const Element* file : analyse->all("file")) {
        const std::vector<std::string> uses = split_names(file->get("use"));
        for (const std::string& use : uses) look_up(use, sets, "pattern set", file->span_of("use"));
        for (std::string& path : split_names(file->text))
          target->files.push_back({std::move(path), uses});
      }
    }
    benchmark_.analysers.push_back(std::move(analyser));
  }

  void read_results(const Element& element) {
    const std::vector<std::string> analysers =
        uses_of(element, names_of(benchmark_.analysers), "analyser");
    for (const Element& child : element.children) {
      if (child.name == "syslog") {
        diagnostics_.warning(child.span, "Muster sends no results to syslog, so this is ignored")
            .hint("pipe a table into 'logger' instead");
      }
      if (child.name != "table" && child.name != "database") continue;
      const AttributeReader reader(child, diagnostics_);
      Result result{
          .name = new_name(child, benchmark_.results),
          .analysers = analysers,
          .filter = child.get("filter"),
          .result_dir = element.get("result_dir"),
          .sort = split_names(child.get("sort")),
          .style = static_cast<TableStyle>(reader.choice("style", {"csv", "pretty", "aligned"})),
          .separator = reader.separator(),
          .is_transposed = reader.flag("transpose"),
          .is_database = child.name == "database",
          .database_file = child.get("file"),
          .span = child.span_of("name")};
      for (const Element& column : child.children) result.columns.push_back(read_column(column));
      for (const std::string& key : split_names(child.get("primekeys"))) {
        const auto place =
            look_up(key, names_of(result.columns), "key", child.span_of("primekeys"));
        if (place) result.columns[*place].is_primary = true;
      }
      benchmark_.results.push_back(std::move(result));
    }
  }

  Column read_column(const Element& element) {
    const AttributeReader reader(element, diagnostics_);
    if (reader.text().empty())
      diagnostics_.error(element.span, "this {} has no name", element.name);
    return {.name = reader.text(),
            .title = element.get("title"),
            .format = element.get("format"),
            .width = static_cast<size_t>(reader.count("colw", 0, 0)),
            .is_primary = reader.flag("primekey"),
            .span = element.span};
  }

  Diagnostics& diagnostics_;
  Benchmark benchmark_;
};

}  // namespace

Benchmark read_benchmark(const Element& element, Diagnostics& diagnostics) {
  return Reader(diagnostics).read(element);
}

}  // namespace muster::jube
