#include "formats/native/check_references.h"

#include <algorithm>
#include <functional>
#include <utility>

#include "base/strings.h"
#include "formats/native/param_names.h"
#include "formats/native/task_scope.h"

namespace muster::native {
namespace {

using Form = ParamSpec::Form;
using python::Reference;

// When a value is worked out, which decides what it can see.
enum class Phase {
  kOnce,      // For a whole step or campaign: constants only.
  kPerPoint,  // While tasks are made: parameters.
  kMemory,    // Parameters and `attempt`.
  kPerKind,   // A metric's file: parameters and `dir`.
  kFollow,    // A follower's `files`: what the followed task has before it runs.
  kMarker,    // A follower's `ready`: as kFollow, and `file`.
  kCommand,   // Everything.
};

using Visit = std::function<void(const Text& text, std::optional<StepIndex> step, Phase phase)>;

void visit_params(const std::vector<ParamSpec>& params, std::optional<StepIndex> step,
                  const Visit& visit) {
  for (const ParamSpec& param : params) {
    const Phase phase = param.form == Form::kLate ? Phase::kCommand : Phase::kPerPoint;
    for (const Text* text : param.texts()) visit(*text, step, phase);
    std::vector<const Text*> was;
    if (param.was) param.was->collect_texts(was);
    for (const Text* text : was) visit(*text, std::nullopt, Phase::kOnce);
  }
}

void visit_block(const Block& block, const Description& description, const Visit& visit) {
  for (const auto& [key, text] : block.fields) {
    if (key != "files" && key != "ready") {
      visit(text, std::nullopt, Phase::kOnce);
    } else if (const auto writer = description.find_step(block.find("step")->source())) {
      visit(text, writer, key == "files" ? Phase::kFollow : Phase::kMarker);
    }
  }
}

void visit_texts(const Description& description, const Visit& visit) {
  if (description.name) visit(*description.name, std::nullopt, Phase::kOnce);
  if (description.max_failures) visit(*description.max_failures, std::nullopt, Phase::kOnce);
  visit_params(description.params, std::nullopt, visit);
  for (const Text& text : description.where) visit(text, std::nullopt, Phase::kPerPoint);

  for (StepIndex index = 0; index < description.steps.size(); ++index) {
    const StepSpec& step = description.steps[index];
    visit_params(step.params, index, visit);
    if (step.max_parallel) visit(*step.max_parallel, std::nullopt, Phase::kOnce);
    for (const auto* block : {&step.follow, &step.stop, &step.checkpoint}) {
      if (*block) visit_block(**block, description, visit);
    }
    if (step.snapshot) {
      for (const Text& text : *step.snapshot) visit(text, std::nullopt, Phase::kOnce);
    }
    for (const Text& text : step.where) visit(text, index, Phase::kPerPoint);
    for (const auto& [key, text] : step.kind_settings)
      visit(text, index, key == "memory" ? Phase::kMemory : Phase::kPerPoint);
    for (const MetricTexts& metric : step.metrics) {
      for (const Text* text : metric.texts()) {
        const bool is_file = metric.file && text == &*metric.file;
        visit(*text, index, is_file ? Phase::kPerKind : Phase::kPerPoint);
      }
    }
    for (const Text* text : step.command_texts()) visit(*text, index, Phase::kCommand);
  }
}

// The fields of a parameter whose values are all written as maps. Otherwise none.
std::vector<std::string> fields_of(const ParamSpec& param) {
  NameSet fields;
  for (const Literal& value : param.values) {
    if (value.kind != yaml::Node::Kind::kMap) return {};
    for (const std::string& key : value.keys) fields.insert(key.substr(0, key.find('.')));
    if (param.is_table()) break;
  }
  return {fields.begin(), fields.end()};
}

bool has_value(const std::vector<ParamSpec>& params, std::string_view text) {
  return std::ranges::any_of(params, [&](const ParamSpec& param) {
    return std::ranges::any_of(param.values,
                               [&](const Literal& value) { return value.text.source() == text; });
  });
}

// Checks the references of one value. Outside a step, a late parameter may name any step.
class Checker {
 public:
  Checker(const Description& description, const Outline& outline, std::optional<StepIndex> step,
          Phase phase, Diagnostics& diagnostics)
      : description_(description),
        outline_(outline),
        step_(step ? &description.steps[*step] : nullptr),
        step_outline_(step ? &outline.steps[*step] : nullptr),
        phase_(phase),
        diagnostics_(diagnostics) {}

  void check(const Text& text) {
    for (const Reference& reference : description_.references_in(text)) {
      attempt(diagnostics_,
              [&] { check(reference, text.span_of(reference.offset, reference.length)); });
    }
  }

 private:
  void check(const Reference& reference, const SourceSpan& span) {
    const std::string& name = reference.name;
    const ParamSpec* own = step_ != nullptr ? find_param(step_->params, name) : nullptr;
    const bool is_writers = phase_ == Phase::kFollow || phase_ == Phase::kMarker;
    if (step_ != nullptr && step_outline_->inherited.contains(name)) return;
    if (name == "file") {
      check_file(span);
    } else if (is_writers && name == step_->name.text) {
      std::vector<std::string> attributes = {"dir"};
      attributes.insert(attributes.end(), step_outline_->params.begin(),
                        step_outline_->params.end());
      require_among(reference, attributes, span);
    } else if (const ParamSpec* param =
                   own != nullptr ? own : find_param(description_.params, name)) {
      check_param(*param, own != nullptr, reference, span);
    } else if (is_task_name(name)) {
      const bool is_known = (name == "dir" && phase_ == Phase::kPerKind) ||
                            (name == "attempt" && phase_ == Phase::kMemory);
      if (!is_known) require_command(name, span);
      check_built_in(reference, span);
    } else if (const auto other = description_.find_step(name)) {
      require_command(name, span);
      check_step(*other, reference, span);
    } else {
      const std::string& shown = description_.dotted_names.empty() ? name : reference.path;
      throw Mistake(span, fmt::format("unknown name '{}'", shown), hint_for_unknown(shown));
    }
  }

  void check_param(const ParamSpec& param, bool is_own, const Reference& reference,
                   const SourceSpan& span) {
    if (param.form == Form::kLate) {
      require_command(param.name, span);
      if (!is_own && expanded_.insert(param.name).second) check(param.values.front().text);
    } else if (phase_ == Phase::kOnce && !outline_.constants.contains(param.name)) {
      throw Mistake(span, fmt::format("'{}' varies, but this has one value for all", param.name),
                    "only parameters with a single value can be used here");
    } else if (step_ != nullptr && !is_own && !step_outline_->visible.contains(param.name) &&
               param.form != Form::kBroken) {
      throw Mistake(
          span, fmt::format("step '{}' does not vary over '{}'", step_->name.text, param.name),
          fmt::format("add it to 'over'; after a fan-in, {{{{STEP.{}}}}} lists its values",
                      param.name));
    }
    const std::vector<std::string> fields = fields_of(param);
    if (!reference.attribute.empty() && !fields.empty()) require_among(reference, fields, span);
  }

  void check_file(const SourceSpan& span) const {
    const bool may_follow =
        step_ != nullptr ? step_->setting_spans.contains("follow") : phase_ == Phase::kCommand;
    if (phase_ == Phase::kMarker || (may_follow && phase_ != Phase::kFollow)) return;
    throw Mistake(
        span, "there is no 'file' here",
        "only a step with 'follow' has one; a step that needs that one can use STEP.file");
  }

  void check_built_in(const Reference& reference, const SourceSpan& span) const {
    if (reference.path.starts_with(kTrialParam) && reference.attribute == "trial") {
      check_trial_number(span);
    } else if (reference.name == "muster") {
      require_among(reference, muster_names(), span);
    }
    if (reference.name == "port" && step_ != nullptr && !step_->setting_spans.contains("ports")) {
      throw Mistake(span, fmt::format("step '{}' has no port", step_->name.text),
                    "ask for one with 'ports: 1'");
    }
  }

  void check_trial_number(const SourceSpan& span) const {
    if (!description_.search)
      throw Mistake(span, "only a search has trials", "each task has a number: muster.task");
    if (step_ == nullptr || !outline_.search || step_outline_->has_trials) return;
    throw Mistake(span,
                  fmt::format("a task of '{}' does not belong to one trial", step_->name.text),
                  "a step that needs a trial's task has that number as STEP.muster.trial");
  }

  void check_step(StepIndex other, const Reference& reference, const SourceSpan& span) const {
    if (step_ != nullptr && std::ranges::count(step_outline_->links, other, &Link::step) == 0) {
      const bool is_self = reference.name == step_->name.text;
      throw Mistake(
          span, fmt::format("step '{}' does not need '{}'", step_->name.text, reference.name),
          is_self ? "a task's own folder is {{dir}}" : "add it to 'needs' to use what it made");
    }
    std::vector<std::string> attributes = {"dir", "state"};
    for (const MetricTexts& metric : description_.steps[other].metrics) {
      attributes.push_back(metric.name.text);
    }
    const NameSet& params = outline_.steps[other].params;
    attributes.insert(attributes.end(), params.begin(), params.end());
    if (description_.search && reference.path.ends_with(kTrialParam)) return;
    // What a task will log is not known yet.
    const std::string& name = reference.attribute;
    if (description_.steps[other].takes_all_logged() && !name.empty() && name != "file" &&
        find_param(description_.params, name) == nullptr && !is_misspelling(name, attributes)) {
      return;
    }
    require_among(reference, attributes, span);
  }

  void require_command(const std::string& name, const SourceSpan& span) const {
    const bool is_writers = phase_ == Phase::kFollow || phase_ == Phase::kMarker;
    if (phase_ == Phase::kCommand || (is_writers && name != "port" && name != "attempt")) return;
    throw Mistake(span, fmt::format("'{}' is not known yet when this is worked out", name),
                  fmt::format("it can be used in 'run', 'setup', 'env', 'cwd'{} and 'inputs'",
                              name == "attempt" ? ", 'memory'" : ""));
  }

  static void require_among(const Reference& reference, const std::vector<std::string>& known,
                            const SourceSpan& span) {
    if (std::ranges::count(known, reference.attribute) > 0) return;
    if (reference.attribute.empty()) {
      throw Mistake(span, fmt::format("'{}' is not a value by itself", reference.name),
                    fmt::format("write, for example, {}.{}", reference.name, known.front()));
    }
    throw Mistake(span, fmt::format("'{}' has no '{}'", reference.name, reference.attribute),
                  suggest(reference.attribute, known));
  }

  std::string hint_for_unknown(const std::string& name) const {
    for (const ParamSpec* param : description_.all_params()) {
      if (param->name != name && is_within(param->name, name))
        return fmt::format("write a parameter's whole name, as in {}", param->name);
      if (param->spelling.starts_with(name + "-"))
        return fmt::format("'-' is a minus here; write {}", param->name);
    }
    for (const StepSpec& step : description_.steps) {
      const std::string& step_name = step.name.text;
      if (step.has_metric(name) || find_param(step.params, name) != nullptr) {
        return fmt::format("it belongs to step '{0}'; a step that needs that one can use {0}.{1}",
                           step_name, name);
      }
      if (step_name.starts_with(name + "-")) {
        return fmt::format("'-' is a minus here; rename step '{}' with '_'", step_name);
      }
    }
    if (name == "null") return std::string(python::kNullHint);
    if (has_value(description_.params, name) ||
        (step_ != nullptr && has_value(step_->params, name))) {
      return fmt::format("text needs quotes, as in '{}'", name);
    }
    std::vector<std::string> known;
    for (const ParamSpec& param : description_.params) {
      if (param.name != kSampleAxis) known.push_back(param.name);
    }
    if (step_ != nullptr) {
      for (const ParamSpec& param : step_->params) known.push_back(param.name);
      for (const Need& need : step_->needs) known.push_back(need.step.text);
    }
    if (step_outline_ != nullptr && step_outline_->followed && phase_ != Phase::kFollow)
      known.emplace_back("file");
    if (phase_ == Phase::kCommand) known.insert(known.end(), {"dir", "port", "attempt"});
    return known.empty() ? "text needs quotes, as in 'abc'" : suggest(name, known);
  }

  const Description& description_;
  const Outline& outline_;
  const StepSpec* step_;
  const StepOutline* step_outline_;
  Phase phase_;
  Diagnostics& diagnostics_;
  NameSet expanded_;
};

void match_case(std::vector<ParamSpec>& params, const Reference& reference) {
  for (ParamSpec& param : params) {
    if (param.name == reference.name && param.is_table()) match_column(param, reference);
  }
}

// Where `text` names a parameter as the shell or another tool would: $name, ${name} or {name}.
std::optional<SourceSpan> find_look_alike(const Text& text, const std::string& name) {
  const std::string& source = text.source();
  for (const std::string& form : {"${" + name + "}", "{" + name + "}", "$" + name}) {
    const size_t at = source.find(form);
    if (at == std::string::npos) continue;
    if (form.ends_with('}') || !is_word_character(source[at + form.size()])) {
      return text.span_of(at, form.size());
    }
  }
  return std::nullopt;
}

// With a look-alike, a sweep would run to its end with the same command for every value.
NameSet warn_of_look_alikes(const Description& description, const NameSet& used,
                            Diagnostics& diagnostics) {
  NameSet named;
  for (const StepSpec& step : description.steps) {
    for (const auto* params : {&description.params, &step.params}) {
      for (const ParamSpec& param : *params) {
        if (used.contains(param.name)) continue;
        for (const Text* text : step.command_texts()) {
          const auto span = find_look_alike(*text, param.name);
          if (!span) continue;
          named.insert(param.name);
          diagnostics.warning(*span, "this is not replaced by the parameter '{}'", param.name)
              .hint(fmt::format("write {{{{{}}}}}", param.name));
        }
      }
    }
  }
  return named;
}

// `used` has what the steps use. An unused parameter's identical tasks would seem to show no
// effect.
void warn_of_unused(const Description& description, NameSet used, Diagnostics& diagnostics) {
  const ParamList params = description.all_params();
  for (size_t before = 0; std::exchange(before, used.size()) != used.size();) {
    for (const ParamSpec* param : params) {
      if (used.contains(param->name)) used.insert(param->uses.begin(), param->uses.end());
    }
  }
  for (const ParamSpec* param : params) {
    const bool has_several = param->is_axis() && param->form != Form::kBroken &&
                             (param->form != Form::kList || param->values.size() > 1);
    if (!has_several || used.contains(param->name) || !param->is_typed()) continue;
    diagnostics.warning(param->span, "'{}' has several values, but nothing uses it", param->name)
        .hint(
            fmt::format("write {{{{{}}}}} in a command; to run a task several times, use 'repeats'",
                        param->name));
  }
}

}  // namespace

void match_column_case(Description& description) {
  std::vector<Reference> references;
  visit_texts(description, [&](const Text& text, std::optional<StepIndex>, Phase) {
    std::ranges::move(description.references_in(text), std::back_inserter(references));
  });
  for (const Reference& reference : references) {
    match_case(description.params, reference);
    for (StepSpec& step : description.steps) match_case(step.params, reference);
  }
}

void check_references(const Description& description, const Outline& outline,
                      Diagnostics& diagnostics) {
  NameSet used;
  visit_texts(description, [&](const Text& text, std::optional<StepIndex> step, Phase phase) {
    if (text.is_constant()) return;
    Checker(description, outline, step, phase, diagnostics).check(text);
    if (phase != Phase::kCommand) return;
    for (const Reference& reference : description.references_in(text)) used.insert(reference.name);
  });
  NameSet passed;
  for (const StepOutline& step : outline.steps) {
    for (const ParamSpec* param : step.passed) passed.insert(param->name);
  }
  NameSet by_steps = warn_of_look_alikes(description, used, diagnostics);
  by_steps.merge(passed);
  for (const StepSpec& step : description.steps) {
    std::vector<const Text*> texts = step.command_texts();
    std::ranges::copy(step.kind_texts(), std::back_inserter(texts));
    for (const Text* text : texts) {
      for (const Reference& reference : description.references_in(*text))
        by_steps.insert({reference.name, reference.attribute});
    }
  }
  if (!diagnostics.has_errors()) warn_of_unused(description, std::move(by_steps), diagnostics);
}

}  // namespace muster::native
