#include "formats/native/read_params.h"

#include <algorithm>
#include <cerrno>
#include <cstring>

#include "base/strings.h"
#include "formats/native/kinds.h"
#include "formats/native/nodes.h"
#include "formats/native/read_random.h"
#include "os/file.h"
#include "os/path.h"
#include "text/csv.h"
#include "text/encoding.h"

namespace muster::native {
namespace {

using Form = ParamSpec::Form;

constexpr size_t kLargestTable = 32 << 20;

void read_list(const yaml::Node& node, ParamSpec& param) {
  if (node.is_list() && node.items.empty()) {
    throw Mistake(node.span, fmt::format("parameter '{}' has no values", param.name),
                  "an empty list would leave no tasks; give it a value, or remove it");
  }
  for (const yaml::Node& item : one_or_many(node)) param.values.push_back(Literal::read(item));
  const bool has_holes = node.is_scalar() && !param.values.front().text.is_constant();
  param.form = has_holes ? Form::kComputed : Form::kList;
}

void read_range(const yaml::Node& node, ParamSpec& param) {
  std::vector<Text> numbers = read_texts(node, "'range'");
  if (numbers.empty() || numbers.size() > 3) {
    throw Mistake(node.span, "'range' takes a start, an end and perhaps a stride",
                  "[0, 3] gives 0, 1 and 2; [0, 10, 5] gives 0 and 5");
  }
  if (numbers.size() == 1) param.values.push_back(Literal::of(Text::verbatim("0", node.span)));
  for (Text& number : numbers) param.values.push_back(Literal::of(std::move(number)));
  param.form = Form::kRange;
}

void read_glob(const yaml::Node& node, ParamSpec& param) {
  for (Text& pattern : read_texts(node, "'glob'")) {
    param.values.push_back(Literal::of(std::move(pattern)));
  }
  if (param.values.empty()) throw Mistake(node.span, "'glob' has no pattern", "try \"configs/*\"");
  param.form = Form::kGlob;
}

// "learning rate" becomes "learning_rate", so that an expression can name it.
std::string field_name(const CsvCell& heading) {
  std::string name;
  for (const char c : heading.text) {
    if (is_word_character(c)) {
      name += c;
    } else if (!name.empty() && name.back() != '_') {
      name += '_';
    }
  }
  if (name.ends_with('_') && !heading.text.ends_with('_')) name.pop_back();
  if (!is_identifier(name)) {
    throw Mistake(heading.span, fmt::format("'{}' cannot be the name of a column", heading.text),
                  "the first row must name the columns, each starting with a letter from A to Z");
  }
  return name;
}

std::optional<CsvTable> load_table(const Text& name, CsvNumbers numbers,
                                   const ParamContext& context) {
  if (!name.is_constant()) {
    throw Mistake(name.span(), "the name of a CSV file cannot hold an expression",
                  "write the name out; -p 'NAME={csv: FILE}' replaces it for one launch");
  }
  const std::string path = os::join_path(context.home, os::expand_home(name.source()));
  auto bytes = os::read_file(path, kLargestTable + 1);
  if (!bytes) {
    throw Mistake(name.span(),
                  fmt::format("cannot read '{}': {}", name.source(), std::strerror(errno)),
                  "a relative path starts from the campaign file's folder");
  }
  if (bytes->size() > kLargestTable) {
    throw Mistake(name.span(), fmt::format("'{}' is larger than 32 MiB", name.source()),
                  "give each task a row number with 'range', and let it read its own row");
  }
  context.tables.push_back(path);
  try {
    return parse_csv(decode_source(os::short_path(path), *bytes), context.diagnostics, numbers);
  } catch (const InputError& error) {
    const Diagnostic& cause = error.diagnostics().all().front();
    throw Mistake(cause.span, cause.message, cause.advice);
  }
}

CsvNumbers read_decimal_mark(const yaml::Node* node) {
  if (node == nullptr) return CsvNumbers::kPlain;
  if (node->text == ",") return CsvNumbers::kDecimalCommas;
  if (node->text == ".") return CsvNumbers::kDecimalPoints;
  throw Mistake(node->span, "'decimal' is a comma or a point", "write ',' or '.', in quotes");
}

void read_table(const yaml::Node& node, CsvNumbers numbers, ParamSpec& param,
                const ParamContext& context) {
  auto table = load_table(Text::read(node, "'csv'"), numbers, context);
  if (!table) return;
  if (table->rows.empty()) {
    throw Mistake(node.span, fmt::format("'{}' has no rows", node.text),
                  "its first row names the columns, and each further row is one value");
  }
  std::vector<std::string> fields;
  for (const CsvCell& heading : table->header) {
    const std::string field = field_name(heading);
    if (std::ranges::count(fields, field) > 0) {
      throw Mistake(heading.span, fmt::format("two columns would be called '{}'", field),
                    "rename one of them");
    }
    fields.push_back(field);
  }
  for (std::vector<CsvCell>& cells : table->rows) {
    Literal row{.kind = yaml::Node::Kind::kMap, .keys = fields, .span = cells.front().span};
    row.items.reserve(cells.size());
    for (CsvCell& cell : cells) {
      row.items.push_back(Literal::of(Text::verbatim(std::move(cell.text), cell.span)));
    }
    param.values.push_back(std::move(row));
  }
  param.form = Form::kList;
  for (const CsvCell& heading : table->header) param.headings.push_back(heading.text);
}

// A map whose keys are like none of the known ones is more likely meant as a value.
void refuse_map_of_fields(const yaml::Node& map, const std::vector<std::string>& keys,
                          const ParamSpec& param) {
  const auto is_like_a_key = [&](const yaml::Entry& entry) {
    return suggest(entry.key.text, keys).starts_with("did you mean");
  };
  if (map.entries.empty() || std::ranges::any_of(map.entries, is_like_a_key)) return;
  const yaml::Node& key = map.entries.front().key;
  throw Mistake(key.span, fmt::format("unknown form of parameter '{}'", key.text),
                fmt::format("the forms are {2}; a map of fields goes in a list, as in "
                            "[{{{0}: ...}}], and one field has a dot, as in {1}.{0}",
                            key.text, param.name, join(param_forms(), ", ")));
}

void read_form(const yaml::Node& map, ParamSpec& param, const ParamContext& context) {
  const std::vector<std::string> forms = param_forms();
  std::vector<std::string> keys = forms;
  keys.insert(keys.end(), {"was", "when", "decimal"});
  std::ranges::move(random_settings(), std::back_inserter(keys));
  refuse_map_of_fields(map, keys, param);

  const yaml::Entry* chosen = nullptr;
  const yaml::Node* decimal = nullptr;
  std::map<std::string, const yaml::Entry*> settings;  // Of a random form.
  for (const yaml::Entry& entry : map.entries) {
    const std::string key = known_key(entry.key, keys, "form of parameter");
    if (key == "was") {
      param.was = Literal::read(entry.value);
    } else if (key == "when") {
      param.when = Text::read_condition(entry.value, "'when'");
    } else if (key == "decimal") {
      decimal = &entry.value;
    } else if (std::ranges::count(forms, key) == 0) {
      settings[key] = &entry;
    } else if (chosen != nullptr) {
      throw Mistake(entry.key.span,
                    fmt::format("'{}' cannot go with '{}'", entry.key.text, chosen->key.text),
                    "keep one of them");
    } else {
      chosen = &entry;
    }
  }
  if (chosen == nullptr) {
    throw Mistake(map.span, fmt::format("parameter '{}' has no values", param.name),
                  "add 'values', 'range', 'glob' or 'csv'");
  }
  const std::string form = to_lower(chosen->key.text);
  if (decimal != nullptr && form != "csv")
    throw Mistake(decimal->span, "'decimal' goes only with 'csv'", "remove it");
  if (std::ranges::count(random_forms(), form) > 0)
    return read_random(form, chosen->value, settings, param, context.diagnostics);
  for (const auto& [key, entry] : settings) {
    throw Mistake(entry->key.span, fmt::format("'{}' goes only with a random form", key),
                  form == "range" ? "a third number is the stride, as in [0, 10, 5]" : "remove it");
  }
  if (form == "values") read_list(chosen->value, param);
  if (form == "range") read_range(chosen->value, param);
  if (form == "glob") read_glob(chosen->value, param);
  if (form == "csv") read_table(chosen->value, read_decimal_mark(decimal), param, context);
}

void read_param(const yaml::Node& node, ParamSpec& param, const ParamContext& context) {
  if (node.is_map()) {
    read_form(node, param, context);
  } else if (node.is_list()) {
    read_list(node, param);
  } else {
    param.values = {Literal::of(Text::read(node, fmt::format("parameter '{}'", param.name)))};
    param.form = param.values.front().text.is_constant() ? Form::kFixed : Form::kDerived;
  }
}

}  // namespace

std::vector<ParamSpec> read_params(const yaml::Node& node, const ParamContext& context) {
  std::vector<ParamSpec> params;
  for (const yaml::Entry& entry : entries_of(node, "'params'", "lr: [0.1, 0.01]")) {
    ParamSpec param{.name = entry.key.text, .span = entry.key.span};
    if (!attempt(context.diagnostics, [&] { read_param(entry.value, param, context); })) {
      param = {.name = entry.key.text, .span = entry.key.span};
    }
    param.spelling = param.name;
    param.position = params.size();
    params.push_back(std::move(param));
  }
  return params;
}

ParamSpec read_repeats(const yaml::Node& node) {
  const Text count = Text::read(node, "'repeats'");
  if (count.is_constant()) read_count(count, count.source(), "repeats", 1, INT64_MAX);
  const Literal zero = Literal::of(Text::verbatim("0", node.span));
  // A task that ran before `repeats` was added is the first repeat.
  return {.name = "repeat",
          .span = node.span,
          .form = Form::kRange,
          .values = {zero, Literal::of(count)},
          .was = zero};
}

ParamSpec ranks_up_to(const Text& top) {
  const int64_t count = read_count(top, top.source(), "top", 1, INT32_MAX);
  const auto number = [&](int64_t value) {
    return Literal::of(Text::verbatim(std::to_string(value), top.span()));
  };
  // A task that ran before `top` was added has picked the best.
  return {.name = std::string(kRankParam),
          .span = top.span(),
          .form = Form::kRange,
          .values = {number(1), number(count + 1)},
          .was = number(1)};
}

std::vector<std::string> param_forms() {
  std::vector<std::string> forms = {"values", "range", "glob", "csv"};
  std::ranges::move(random_forms(), std::back_inserter(forms));
  return forms;
}

}  // namespace muster::native
