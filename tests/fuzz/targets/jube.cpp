// JUBE's definitions in XML and YAML: read, checked, stored, and their first workpackages made.
#include "formats/jube/configuration.h"
#include "formats/jube/expansion.h"
#include "formats/jube/patterns.h"
#include "formats/jube/xml.h"
#include "fuzz/harness.h"

namespace muster::fuzz {
namespace {

void expand(const jube::Context& context, Diagnostics& diagnostics) {
  std::vector<jube::Workpackage> firsts;  // Of each step.
  firsts.reserve(context.benchmark.steps.size());
  for (const jube::StepDefinition& step : context.benchmark.steps) {
    std::vector<const jube::Workpackage*> parents;
    for (const size_t parent : step.depends) {
      if (parent >= firsts.size()) return;
      parents.push_back(&firsts[parent]);
    }
    if (step.iterations > 10) return;  // Many are allowed, but would take the fuzzer's time.
    auto offspring = jube::expand_step(context, firsts.size(), parents, firsts.size(), diagnostics);
    if (offspring.workpackages.empty()) return;
    jube::Workpackage& first = firsts.emplace_back(std::move(offspring.workpackages.front()));
    jube::update_for_cycle(context, first, 1);
    const jube::Scope scope(context, first);
    for (const jube::Operation& operation : step.operations) {
      if (scope.is_active(operation.active)) scope.fill_in(operation.command);
    }
  }
}

}  // namespace

void try_input(std::string_view input) {
  static const std::string other = write_scratch_file(
      "other.xml", R"(<jube><parameterset name="o"><parameter name="k">1,2</parameter>)"
                   R"(</parameterset><dos><do>echo</do></dos></jube>)");
  static const std::string other_yaml = write_scratch_file("other.yaml", "dos: [echo]\n");
  const std::string path =
      write_scratch_file(jube::looks_like_xml(input) ? "b.xml" : "b.yaml", input);
  const std::string run_dir = scratch() + "/run/000000";

  Diagnostics diagnostics;
  for (const auto& configuration : jube::configure(path, {.tags = {"a"}}, diagnostics)) {
    const jube::Context context{jube::read_benchmark(configuration.benchmark, diagnostics),
                                configuration.tags, configuration.home, run_dir};
    diagnostics.throw_if_errors();
    jube::check_analysis(context.benchmark, diagnostics);
    diagnostics.throw_if_errors();
    write_scratch_file("run/000000/configuration.xml",
                       jube::configuration_text(configuration, run_dir));
    require(succeeds([&] { jube::load_configuration(run_dir); }), "what is stored can be loaded");
    expand(context, diagnostics);
  }
  check(diagnostics);
}

}  // namespace muster::fuzz
