#include "formats/native/param_names.h"

#include <algorithm>
#include <iterator>

#include "base/strings.h"

namespace muster::native {
namespace {

constexpr size_t kLongestOption = 100;

// Hydra adds a key that has '+' or '++' before it.
std::string_view without_pluses(std::string_view spelling) {
  return spelling.substr(spelling.starts_with("++") ? 2 : spelling.starts_with('+') ? 1 : 0);
}

bool passes_params_anywhere(const Description& description) {
  std::vector<const Text*> texts;
  for (const StepSpec& step : description.steps)
    std::ranges::copy(step.command_texts(), std::back_inserter(texts));
  for (const ParamSpec* param : description.all_params()) {
    if (param->is_derived()) texts.push_back(&param->values.front().text);
  }
  return std::ranges::any_of(texts, [](const Text* text) {
    return std::ranges::any_of(text->references(), means_all_params);
  });
}

// A column is not renamed if it would then be inside another, or another inside it.
void rename_column(ParamSpec& table, size_t column, const std::string& name) {
  const std::vector<std::string>& keys = table.values.front().keys;
  if (std::ranges::any_of(keys, [&](const std::string& key) {
        return &key != &keys[column] && (is_within(key, name) || is_within(name, key));
      })) {
    return;
  }
  for (Literal& row : table.values) row.keys[column] = name;
}

template <typename Visit>
void for_each_param(Description& description, const Visit& visit) {
  std::ranges::for_each(description.params, visit);
  for (StepSpec& step : description.steps) std::ranges::for_each(step.params, visit);
}

}  // namespace

bool is_option_name(std::string_view spelling) {
  spelling = without_pluses(spelling);
  if (spelling.empty() || spelling.size() > kLongestOption || is_digit(spelling[0])) return false;
  return std::ranges::all_of(split(spelling, '.'), [](std::string_view part) {
    return !part.empty() && is_word_character(part[0]) && std::ranges::all_of(part, [](char c) {
      return is_word_character(c) || c == '-' || c == '/';
    });
  });
}

std::string param_name_of(std::string_view spelling) {
  if (!is_option_name(spelling)) return std::string(spelling);
  std::string name;
  for (const char c : without_pluses(spelling)) {
    if (is_digit(c) && name.ends_with('.')) name += '_';  // An index, as in layers.0.width.
    name += c == '-' || c == '/' ? '_' : c;
  }
  return name;
}

bool means_all_params(const python::Reference& reference) {
  return reference.name == "muster" &&
         (reference.attribute == "flags" || reference.attribute == "overrides");
}

void settle_param_names(Description& description) {
  const bool has_options = passes_params_anywhere(description);
  for_each_param(description, [&](ParamSpec& param) {
    if (has_options && !param.spelling.empty()) param.name = param_name_of(param.spelling);
    if (param.name.find('.') != std::string::npos) description.dotted_names.insert(param.name);
  });
  for (StepSpec& step : description.steps) {
    for (auto* names : {&step.over, &step.gpu_memory_by}) {
      if (!has_options || !*names) continue;
      for (Name& name : **names) name.text = param_name_of(name.text);
    }
  }
  for_each_param(description, [&](ParamSpec& param) {
    for (const Text* text : param.texts()) {
      for (const python::Reference& reference : description.references_in(*text))
        param.uses.insert(reference.name);
    }
  });
}

void match_column(ParamSpec& table, const python::Reference& reference) {
  if (reference.attribute.empty()) return;
  const std::string written = reference.path.substr(reference.name.size() + 1);
  const std::vector<std::string>& keys = table.values.front().keys;
  if (std::ranges::count(keys, written) > 0) return;
  const auto flat = [](const std::string& name) { return replace_all(to_lower(name), ".", "_"); };
  std::vector<size_t> alike;
  for (size_t column = 0; column < keys.size(); ++column) {
    const bool is_alike =
        written == reference.attribute
            ? flat(keys[column]) == flat(written)
            : to_lower(param_name_of(table.headings[column])) == to_lower(written);
    if (is_alike) alike.push_back(column);
  }
  if (alike.size() == 1) rename_column(table, alike.front(), written);
}

}  // namespace muster::native
