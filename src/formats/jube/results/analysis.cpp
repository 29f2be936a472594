#include "formats/jube/results/analysis.h"

#include "base/strings.h"
#include "formats/jube/results/siblings.h"
#include "formats/jube/run/layout.h"
#include "formats/jube/xml.h"
#include "os/file.h"
#include "os/path.h"

namespace muster::jube {
namespace {

std::vector<Pool> pools_of(const Run& run, const Siblings& siblings, size_t step,
                           bool joins_iterations) {
  std::vector<Pool> pools;
  for (const WorkpackageId id : run.graph().of_step(step)) {
    if (joins_iterations && siblings.of(id).front() != id) continue;
    Pool pool;
    for (const WorkpackageId member : joins_iterations ? siblings.of(id) : Ids{id}) {
      if (os::exists(run.dir_of(member))) pool.push_back(&run.graph()[member]);
    }
    if (!pool.empty()) pools.push_back(std::move(pool));
  }
  return pools;
}

void warn_of_unmatched(const Run& run, const Analyser& analyser, const Ids& unmatched,
                       Diagnostics& diagnostics) {
  if (unmatched.empty()) return;
  const std::string others =
      unmatched.size() > 1
          ? fmt::format(", nor in {}", count_of(std::ssize(unmatched) - 1, "other"))
          : "";
  diagnostics
      .warning(analyser.span, "no pattern of '{}' matched in the finished workpackage {}{}",
               analyser.name, unmatched.front(), others)
      .hint(
          fmt::format("its program may have crashed; see {}",
                      os::short_path(work_dir_of(run.context(), run.graph()[unmatched.front()]))));
}

}  // namespace

Analysis analyse(const Run& run, Diagnostics& diagnostics) {
  const Siblings siblings(run.graph());
  Analysis analysis;
  for (const Analyser& analyser : run.benchmark().analysers) {
    std::map<WorkpackageId, Cells>& found = analysis[analyser.name];
    Ids unmatched;
    for (const Analyser::Target& target : analyser.targets) {
      const std::vector<Pool> pools = pools_of(run, siblings, target.step, analyser.reduces);
      std::vector<PoolValues> values =
          apply_patterns(run.context(), analyser, target, pools, diagnostics);
      for (size_t i = 0; i < pools.size(); ++i) {
        found[pools[i].front()->id] = std::move(values[i].cells);
        for (const Workpackage* workpackage : values[i].unmatched) {
          if (standing_of(run.dir_of(workpackage->id)) == Standing::kDone)
            unmatched.push_back(workpackage->id);
        }
      }
    }
    warn_of_unmatched(run, analyser, unmatched, diagnostics);
  }
  return analysis;
}

std::string analysis_path(const std::string& run_dir) { return run_dir + "/analyse.xml"; }

void save_analysis(const Run& run, const Analysis& analysis) {
  std::string text = std::string(kXmlDeclaration) + "<analyse>\n";
  for (const auto& [name, found] : analysis) {
    Element analyser{.name = "analyser"};
    analyser.set("name", name);
    std::map<size_t, size_t> places;  // Of the steps among the analyser's children.
    for (const auto& [id, cells] : found) {
      const size_t step = run.graph()[id].step;
      const auto [place, is_new] = places.try_emplace(step, analyser.children.size());
      if (is_new) analyser.add("step").set("name", run.benchmark().steps[step].name);
      Element& workpackage =
          analyser.children[place->second].add("workpackage").set("id", std::to_string(id));
      for (const auto& [pattern, cell] : cells) {
        workpackage.add("pattern", cell.text)
            .set("name", pattern)
            .set("type", std::string(name_of(cell.type)));
      }
    }
    append_xml(text, analyser, 1);
  }
  text += "</analyse>\n";
  os::replace_file(analysis_path(run.context().run_dir), text);
}

std::optional<Analysis> load_analysis(const Run& run) {
  const std::string path = analysis_path(run.context().run_dir);
  if (!os::exists(path)) return std::nullopt;
  Analysis analysis;
  const Element root = read_xml_file(path);
  for (const Element& analyser : root.children) {
    std::map<WorkpackageId, Cells>& found = analysis[analyser.get("name")];
    for (const Element* workpackage : find_by_path(analyser, "step/workpackage")) {
      const auto id = parse_integer(workpackage->get("id"));
      if (!id || !run.graph().has(*id)) continue;
      Cells& cells = found[*id];
      for (const Element& pattern : workpackage->children) {
        cells[pattern.get("name")] = {pattern.text, parse_type(pattern.get("type"))};
      }
    }
  }
  return analysis;
}

}  // namespace muster::jube
