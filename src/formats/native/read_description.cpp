#include "formats/native/read_description.h"

#include <algorithm>
#include <array>

#include "base/strings.h"
#include "formats/native/formulas.h"
#include "formats/native/kinds.h"
#include "formats/native/metrics.h"
#include "formats/native/nodes.h"
#include "formats/native/param_names.h"
#include "formats/native/pasted_text.h"
#include "formats/native/read_params.h"
#include "formats/native/read_random.h"
#include "formats/native/read_results.h"
#include "formats/native/read_search.h"
#include "formats/native/rules.h"
#include "places/table/table.h"
#include "text/notify_setting.h"

namespace muster::native {
namespace {

// One setting, on its way into a step.
struct Setting {
  const yaml::Node& value;
  StepSpec& step;
  const ParamContext& context;
};

template <typename T>
void append(std::vector<T>& to, std::vector<T> more) {
  std::ranges::move(more, std::back_inserter(to));
}

std::vector<Text> read_conditions(const yaml::Node& node) {
  std::vector<Text> conditions;
  for (const yaml::Node& item : one_or_many(node))
    conditions.push_back(Text::read_condition(item, "'where'"));
  return conditions;
}

void read_run(const Setting& setting) {
  const yaml::Node& node = setting.value;
  if (node.is_map()) {
    throw Mistake(node.span, "'run' must be a command, or a list of its arguments",
                  "a command that holds ': ' needs quotes, or a block that starts with 'run: |'");
  }
  if (node.is_list() ? node.items.empty() : trim(node.text).empty()) {
    throw Mistake(node.span, "'run' is empty", "write a command, such as: run: python train.py");
  }
  if (node.is_list()) {
    setting.step.argv = read_texts(node, "an argument");
  } else {
    setting.step.script = Text::read(node, "'run'");
  }
}

std::vector<Name> read_names(const yaml::Node& node) {
  std::vector<Name> names;
  for (const yaml::Node& item : one_or_many(node)) names.push_back(read_name(item, "a parameter"));
  return names;
}

void read_followed(const Setting& setting) {
  // Noted first, so that a mistake in the rest does not make `file` an unknown name as well.
  if (const yaml::Node* step = find_setting(setting.value, "step")) {
    setting.step.needs.insert(setting.step.needs.begin(),
                              {read_name(*step, "a step"), Until::kNothing});
  }
  setting.step.follow = read_follow(setting.value);
}

void read_picking(const Setting& setting) {
  const Block& pick = setting.step.pick.emplace(read_pick(setting.value));
  if (const Text* top = pick.find("top")) setting.step.params.push_back(ranks_up_to(*top));
}

Until read_until(const yaml::Node& node) {
  if (node.is_blank()) return Until::kDone;
  const std::string word = known_key(node, {"done", "started", "ended"}, "condition");
  if (word == "started") return Until::kStarted;
  return word == "ended" ? Until::kEnded : Until::kDone;
}

void read_needs(const Setting& setting) {
  for (const yaml::Node& item : one_or_many(setting.value)) {
    if (!item.is_map()) setting.step.needs.push_back({read_name(item, "a step")});
    for (const yaml::Entry& entry : item.entries) {
      Need& need = setting.step.needs.emplace_back(Need{read_name(entry.key, "a step")});
      attempt(setting.context.diagnostics, [&] { need.until = read_until(entry.value); });
    }
  }
}

bool mentions_variable(std::string_view text) {
  for (size_t at = text.find('$'); at != std::string_view::npos; at = text.find('$', at + 1)) {
    if (at + 1 < text.size() &&
        (text[at + 1] == '{' || (text[at + 1] >= 'A' && text[at + 1] <= 'Z'))) {
      return true;
    }
  }
  return false;
}

void read_variable(const yaml::Entry& entry, const Setting& setting) {
  const std::string& name = entry.key.text;
  require_identifier(name, entry.key.span, "a variable");
  if (name.starts_with("MUSTER_")) {
    throw Mistake(entry.key.span, fmt::format("'{}' cannot be set", name),
                  "names that start with MUSTER_ are Muster's own");
  }
  Text text = entry.value.is_blank() ? Text::verbatim("", entry.value.span)
                                     : Text::read(entry.value, fmt::format("variable '{}'", name));
  if (mentions_variable(text.source())) {
    setting.context.diagnostics.warning(text.span(), "'$' means nothing special in 'env'")
        .hint(fmt::format("to have it expanded, write 'setup: export {}=...'", name));
  }
  std::erase_if(setting.step.env, [&](const auto& inherited) { return inherited.first == name; });
  setting.step.env.emplace_back(name, std::move(text));
}

void read_env(const Setting& setting) {
  for (const yaml::Entry& entry : entries_of(setting.value, "'env'", "OMP_NUM_THREADS: 1")) {
    attempt(setting.context.diagnostics, [&] { read_variable(entry, setting); });
  }
}

void read_snapshot(const Setting& setting) {
  const auto on = setting.value.is_scalar() ? parse_switch(setting.value.text) : std::nullopt;
  if (setting.value.is_list() && setting.value.items.empty()) {
    throw Mistake(setting.value.span, "'snapshot' lists nothing",
                  "write true for what git tracks, false for no snapshot, or some globs");
  }
  setting.step.code_use = on == false ? CodeUse::kInPlace : CodeUse::kCopy;
  if (on == false) {
    setting.step.snapshot.reset();
  } else {
    setting.step.snapshot = on ? std::vector<Text>() : read_texts(setting.value, "'snapshot'");
  }
}

void read_place_settings(const yaml::Node& node, const Place& place,
                         std::vector<std::pair<std::string, Text>>& settings) {
  for (const yaml::Entry& entry :
       entries_of(node, fmt::format("'{}'", place.name), place.example_setting.c_str())) {
    const yaml::Node& key = entry.key;
    const auto checked_key = [&] {
      if (key.text == "workers" || key.text == "per_worker") {
        throw Error(fmt::format("'{}' is a choice of the launch, not of the campaign", key.text),
                    "pass --workers and --per-worker, or put it in your config file");
      }
      return place.setting_key(key.text);
    };
    settings.emplace_back(located_at(key.span, checked_key), Text::verbatim("true", key.span));
    if (settings.back().first == "setup" && entry.value.is_list()) {
      settings.back().second = Text::verbatim("", key.span);
      for (Text& line : read_texts(entry.value, "'setup'"))
        settings.emplace_back("", std::move(line));
    } else if (!entry.value.is_blank()) {
      settings.back().second = Text::read(entry.value, fmt::format("'{}'", key.text));
    }
  }
}

void read_metrics(const Setting& setting) {
  for (const yaml::Entry& entry :
       entries_of(setting.value, "'metrics'", "loss: {logged: val_loss}")) {
    MetricTexts& metric =
        setting.step.metrics.emplace_back(MetricTexts{{entry.key.text, entry.key.span}});
    attempt(setting.context.diagnostics, [&] { read_metric(entry.value, metric); });
  }
}

struct StepKey {
  std::string_view key;
  bool is_inherited;  // The key may also stand above `steps`, for all steps.
  void (*read)(const Setting& setting);
};

// A step's keys, besides the settings of kinds and of places, all of which are inherited.
constexpr std::array<StepKey, 20> kStepKeys = {{
    {"image", true, [](const Setting& s) { s.step.image = Text::read(s.value, "'image'"); }},
    {"mounts", true,
     [](const Setting& s) { append(s.step.mounts, read_texts(s.value, "'mounts'")); }},
    {"follow", false, read_followed},
    {"pick", false, read_picking},
    {"stop", false, [](const Setting& s) { s.step.stop = read_stop(s.value); }},
    {"checkpoint", true, [](const Setting& s) { s.step.checkpoint = read_checkpoint(s.value); }},
    {"gpu_memory_by", true, [](const Setting& s) { s.step.gpu_memory_by = read_names(s.value); }},
    {"run", false, read_run},
    {"over", false, [](const Setting& s) { s.step.over = read_names(s.value); }},
    {"needs", false, read_needs},
    {"metrics", false, read_metrics},
    {"env", true, read_env},
    {"snapshot", true, read_snapshot},
    {"params", false,
     [](const Setting& s) { append(s.step.params, read_params(s.value, s.context)); }},
    {"where", false, [](const Setting& s) { s.step.where = read_conditions(s.value); }},
    {"repeats", false, [](const Setting& s) { s.step.params.push_back(read_repeats(s.value)); }},
    {"max_parallel", false,
     [](const Setting& s) { s.step.max_parallel = Text::read(s.value, "'max_parallel'"); }},
    {"setup", true, [](const Setting& s) { append(s.step.setup, read_texts(s.value, "'setup'")); }},
    {"cwd", true, [](const Setting& s) { s.step.cwd = Text::read(s.value, "'cwd'"); }},
    {"inputs", true,
     [](const Setting& s) { append(s.step.inputs, read_texts(s.value, "'inputs'")); }},
}};

class DescriptionReader {
 public:
  DescriptionReader(const std::string& home, Diagnostics& diagnostics)
      : context_{home, diagnostics, description_.tables}, step_keys_(kind_setting_names()) {
    append(step_keys_, names_of_places_with_settings());
    for (const StepKey& key : kStepKeys) step_keys_.emplace_back(key.key);
    top_keys_ = step_keys_;
    top_keys_.insert(top_keys_.end(), {"name", "steps", "samples", "random_seed", "search",
                                       "max_failures", "notify", "results"});
  }

  Description read(const yaml::Node& root) && {
    if (!root.is_map()) {
      context_.diagnostics
          .error(root.span, "{}", root.is_blank() ? "the file is empty" : "this is not a campaign")
          .hint("a campaign is a YAML map, with at least a line such as 'run: python train.py'");
      return {};
    }
    const yaml::Node* steps = find_setting(root, "steps");
    StepSpec top{.name = {"main", root.entries.empty() ? root.span : root.entries[0].key.span}};
    for_each_setting(root, top_keys_, [&](const std::string& key, const yaml::Entry& entry) {
      read_top_setting(key, entry, steps != nullptr, top);
    });
    if (steps != nullptr) {
      attempt(context_.diagnostics, [&] { read_steps(*steps, top); });
    } else {
      add_step(std::move(top));
    }
    add_samples(description_, samples_, seed_, context_.diagnostics);
    settle_param_names(description_);
    settle_search(description_, context_.diagnostics);
    if (const yaml::Node* results = find_setting(root, "results")) {
      attempt(context_.diagnostics, [&] {
        description_.results = read_results(*results, description_, context_.diagnostics);
      });
    }
    show_seeds_in_results();
    return std::move(description_);
  }

 private:
  void show_seeds_in_results() {
    const auto names_seeds = [](const std::string& option) { return option.starts_with("seeds="); };
    if (!description_.search || !description_.search->seeds ||
        std::ranges::any_of(description_.results, names_seeds))
      return;
    for (const std::string& name : description_.seeds)
      description_.results.push_back("seeds=" + name);
  }

  template <typename Read>
  void for_each_setting(const yaml::Node& map, const std::vector<std::string>& known,
                        const Read& read) {
    NameSet seen;
    for (const yaml::Entry& entry : map.entries) {
      attempt(context_.diagnostics, [&] {
        const std::string key = known_key(entry.key, known, "setting");
        if (!seen.insert(key).second) {
          throw Mistake(entry.key.span, fmt::format("'{}' is set twice", key), "keep one of them");
        }
        read(key, entry);
      });
    }
  }

  void read_top_setting(const std::string& key, const yaml::Entry& entry, bool has_steps,
                        StepSpec& top) {
    const auto* step_key = std::ranges::find(kStepKeys, key, &StepKey::key);
    if (key == "steps" || key == "results") return;
    if (key == "name") {
      description_.name = Text::read(entry.value, "'name'");
    } else if (key == "max_failures") {
      description_.max_failures = Text::read(entry.value, "'max_failures'");
    } else if (key == "notify") {
      description_.notify = located_at(entry.value.span, [&] { return read_notify(entry.value); });
    } else if (key == "samples") {
      samples_ = Text::read(entry.value, "'samples'");
    } else if (key == "random_seed") {
      seed_ = Text::read(entry.value, "'random_seed'");
    } else if (key == "search") {
      description_.search = read_search(entry.value);
    } else if (key == "params") {
      description_.params = read_params(entry.value, context_);
    } else if (key == "where") {
      description_.where = read_conditions(entry.value);
    } else if (has_steps && step_key != kStepKeys.end() && !step_key->is_inherited) {
      throw Mistake(entry.key.span, fmt::format("'{}' belongs to a step", key),
                    "this file has 'steps', so move it under one of them");
    } else {
      read_step_setting(key, entry, top);
    }
  }

  void read_step_setting(const std::string& key, const yaml::Entry& entry, StepSpec& step) {
    step.setting_spans[key] = entry.value.span;
    const auto* step_key = std::ranges::find(kStepKeys, key, &StepKey::key);
    if (step_key != kStepKeys.end()) {
      step_key->read({entry.value, step, context_});
    } else if (const Place* place = find_place(key)) {
      read_place_settings(entry.value, *place, step.place_settings[key]);
    } else {
      step.kind_settings[key] = Text::read(entry.value, fmt::format("'{}'", key));
    }
  }

  void read_steps(const yaml::Node& steps, const StepSpec& inherited) {
    if (entries_of(steps, "'steps'", "train:").empty()) {
      throw Mistake(steps.span, "'steps' is empty", "add a step with a 'run' line");
    }
    for (const auto& [name, body] : steps.entries) {
      StepSpec step = inherited;
      step.name = {name.text, name.span};
      if (!body.is_map() && !body.is_blank()) {
        context_.diagnostics.error(body.span, "step '{}' must be a map of settings", name.text)
            .hint("put the command on a line of its own, after 'run:'");
        step.setting_spans["run"] = body.span;
      }
      for_each_setting(body, step_keys_, [&](const std::string& key, const yaml::Entry& entry) {
        read_step_setting(key, entry, step);
      });
      add_step(std::move(step));
    }
  }

  void add_step(StepSpec step) {
    if (!step.setting_spans.contains("run")) {
      context_.diagnostics
          .error({step.name.span.file, step.name.span.offset, 0}, "step '{}' has no 'run'",
                 step.name.text)
          .hint("add its command, such as: run: python train.py");
    }
    const auto devices = std::ranges::find(step.env, "CUDA_VISIBLE_DEVICES",
                                           [](const auto& variable) { return variable.first; });
    if (devices != step.env.end() &&
        (step.kind_settings.contains("gpus") || step.kind_settings.contains("gpu_memory"))) {
      context_.diagnostics.error(devices->second.span(), "Muster chooses this step's GPUs itself")
          .hint("leave CUDA_VISIBLE_DEVICES out; 'muster run --devices 0,1' limits the choice");
    }
    check_constant_settings(step, context_.diagnostics);
    description_.steps.push_back(std::move(step));
  }

  Description description_;
  std::optional<Text> samples_;
  std::optional<Text> seed_;
  ParamContext context_;
  std::vector<std::string> step_keys_;
  std::vector<std::string> top_keys_;
};

}  // namespace

Description read_description(const yaml::Node& root, const std::string& home,
                             Diagnostics& diagnostics) {
  check_pasted_text(root, diagnostics);
  return DescriptionReader(home, diagnostics).read(root);
}

}  // namespace muster::native
