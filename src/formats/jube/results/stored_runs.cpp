#include "formats/jube/results/stored_runs.h"

#include "base/secrets.h"
#include "base/strings.h"
#include "formats/jube/results/siblings.h"
#include "formats/jube/run/layout.h"
#include "formats/jube/xml.h"
#include "model/campaign.h"
#include "os/events.h"
#include "os/file.h"

namespace muster::jube {
namespace {

std::string path_in(const std::string& run_dir) { return run_dir + "/workpackages.xml"; }

std::string text_of(const Element& parent, std::string_view child) {
  const Element* found = find_named(parent.children, child);
  return found != nullptr ? found->text : "";
}

Ids ids_in(const Element& parent, std::string_view child) {
  Ids ids;
  for (const std::string& id : split_names(text_of(parent, child)))
    ids.push_back(parse_integer(id).value_or(0));
  return ids;
}

std::string list_of(const Ids& ids) {
  std::string text;
  for (const WorkpackageId id : ids) text += fmt::format("{}{}", text.empty() ? "" : ",", id);
  return text;
}

const Parameter* definition_of(const Benchmark& benchmark, const Element& stored) {
  const std::string name = stored.get("name");
  const Parameter* found = nullptr;
  for (const ParameterSet& set : benchmark.parameter_sets) {
    const Parameter* candidate = find_named(set.parameters, name);
    if (candidate == nullptr) continue;
    if (found == nullptr || candidate->text == trim(text_of(stored, "value"))) found = candidate;
  }
  return found;
}

// The file has only the parameters that a workpackage does not inherit.
Workpackage read_workpackage(const Run& run, const Element& stored) {
  const Benchmark& benchmark = run.benchmark();
  const Element* step_element = find_named(stored.children, "step");
  const StepDefinition* step = find_named(benchmark.steps, trim(text_of(stored, "step")));
  const int64_t id = parse_integer(stored.get("id")).value_or(-1);
  if (step == nullptr || id < 0 || id > kMaxTasks)
    refuse(stored.span, "this workpackage lacks a known step or an id");
  Workpackage workpackage{.id = static_cast<WorkpackageId>(id),
                          .step = static_cast<size_t>(step - benchmark.steps.data()),
                          .iteration = parse_integer(step_element->get("iteration")).value_or(0),
                          .first_sibling = static_cast<WorkpackageId>(id)};
  for (const WorkpackageId sibling : ids_in(stored, "iteration_siblings")) {
    workpackage.first_sibling = std::min(workpackage.first_sibling, sibling);
  }
  const Ids parents = ids_in(stored, "parents");
  for (const size_t parent_step : step->depends) {
    const auto parent = std::ranges::find_if(parents, [&](WorkpackageId candidate) {
      return run.graph().has(candidate) && run.graph()[candidate].step == parent_step;
    });
    if (parent == parents.end()) refuse(stored.span, "a parent of this workpackage is missing");
    workpackage.parents.push_back(*parent);
    for (const Binding& binding : run.graph()[*parent].bindings) {
      if (find_binding(workpackage.bindings, binding.name()) == nullptr)
        workpackage.bindings.push_back(binding);
    }
  }
  for (const Element* set : stored.all("parameterset")) {
    for (const Element& parameter : set->children) {
      const Parameter* definition = definition_of(benchmark, parameter);
      if (definition == nullptr) continue;
      const bool has_selection = find_named(parameter.children, "selection") != nullptr;
      const Binding binding{definition,
                            escape(text_of(parameter, has_selection ? "selection" : "value"))};
      Binding* inherited = find_binding(workpackage.bindings, definition->name);
      (inherited != nullptr ? *inherited : workpackage.bindings.emplace_back()) = binding;
    }
  }
  place(run.context(), workpackage);
  return workpackage;
}

Element element_of(const Run& run, const Workpackage& workpackage, const Ids& siblings) {
  Element element{.name = "workpackage"};
  element.set("id", std::to_string(workpackage.id));
  element.add("step", run.benchmark().steps[workpackage.step].name)
      .set("iteration", std::to_string(workpackage.iteration))
      .set("cycle", "0");
  Element& set = element.add("parameterset");
  for (const Binding& binding : workpackage.bindings) {
    const auto has_it = [&](WorkpackageId parent) {
      const Binding* inherited = find_binding(run.graph()[parent].bindings, binding.name());
      return inherited != nullptr && inherited->text == binding.text;
    };
    if (!workpackage.parents.empty() && has_it(workpackage.parents.front())) continue;
    // The definition of a sweep is left out, since it would be repeated for each of its values.
    const Parameter& parameter = *binding.parameter;
    Element& stored = set.add("parameter");
    stored.set("name", parameter.name)
        .set("type", std::string(name_of(parameter.type)))
        .set("separator", parameter.separator);
    if (parameter.is_exported) stored.set("export", "true");
    stored.add("value", binding.value());
    if (binding.is_swept) stored.add("selection", binding.value());
  }
  if (!workpackage.parents.empty()) element.add("parents", list_of(workpackage.parents));
  element.add("iteration_siblings", list_of(siblings));
  return element;
}

// Beyond this many siblings, each workpackage lists only the first and itself.
constexpr size_t kMostSiblingsListed = 100;

Ids listed_siblings(const Siblings& siblings, WorkpackageId id) {
  const Ids& all = siblings.of(id);
  return all.size() > kMostSiblingsListed ? Ids{all.front(), id} : all;
}

}  // namespace

std::unique_ptr<Run> open_any_run(const std::string& run_dir) {
  if (is_written_by_muster(run_dir)) return Run::open(run_dir);
  auto run = std::make_unique<Run>(load_configuration(run_dir), run_dir);
  Element root = read_xml_file(path_in(run_dir));
  std::ranges::stable_sort(root.children, {},
                           [](const Element& stored) { return parse_integer(stored.get("id")); });
  for (const Element* stored : root.all("workpackage")) {
    Workpackage workpackage = read_workpackage(*run, *stored);
    const WorkpackageId id = workpackage.id;
    run->scratch_graph().add(std::move(workpackage));
    run->scratch_graph().note_children_made(id);
  }
  return run;
}

void publish(const Run& run) {
  const std::string& dir = run.context().run_dir;
  write_timestamps(dir, {read_timestamps(dir).start, local_time(os::wall_clock())});
  if (os::modified_ns(path_in(dir)) > os::modified_ns(WorkpackageLog::path_in(dir))) return;

  const Siblings siblings(run.graph());
  std::string text = std::string(kXmlDeclaration) + "<workpackages>\n";
  for (const WorkpackageId id : run.graph().all()) {
    append_xml(text, element_of(run, run.graph()[id], listed_siblings(siblings, id)), 1);
  }
  text += "</workpackages>\n";
  os::replace_file(path_in(dir), mask_secrets(text));
}

}  // namespace muster::jube
