#include "formats/native/read_params.h"

#include <algorithm>
#include <cerrno>
#include <cmath>
#include <cstring>

#include "base/strings.h"
#include "formats/native/kinds.h"
#include "formats/native/nodes.h"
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

void read_distribution(const yaml::Node& node, bool is_logarithmic, ParamSpec& param) {
  const auto bound = [&](size_t place) {
    return node.items.size() == 2 ? parse_number(node.items[place].text).value_or(NAN) : NAN;
  };
  param.random = {.low = bound(0), .high = bound(1), .is_logarithmic = is_logarithmic};
  if (!(param.random.low < param.random.high) ||
      !std::isfinite(param.random.high - param.random.low)) {
    throw Mistake(node.span, "a distribution takes two numbers, the smaller one first",
                  "for example: {log_uniform: [1e-5, 1e-1]}");
  }
  if (is_logarithmic && param.random.low <= 0) {
    throw Mistake(node.span, "'log_uniform' takes numbers above zero",
                  "write the values themselves and not their exponents, as in [1e-5, 1e-1]");
  }
  param.form = Form::kRandom;
  param.uses.emplace(kSampleAxis);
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

void read_form(const yaml::Node& map, ParamSpec& param, const ParamContext& context) {
  static const std::vector<std::string> keys = {"values",  "range",       "glob", "csv",
                                                "uniform", "log_uniform", "was",  "decimal"};
  const auto is_unlike_any_key = [](const yaml::Entry& entry) {
    return !suggest(entry.key.text, keys).starts_with("did you mean");
  };
  if (!map.entries.empty() && std::ranges::all_of(map.entries, is_unlike_any_key)) {
    const yaml::Node& key = map.entries.front().key;
    throw Mistake(
        key.span, fmt::format("unknown form of parameter '{}'", key.text),
        fmt::format("the forms are values, range, glob, csv, uniform and log_uniform; "
                    "a map of fields goes in "
                    "a list, as in [{{{0}: ...}}], and one field has a dot, as in {1}.{0}",
                    key.text, param.name));
  }
  const yaml::Entry* chosen = nullptr;
  const yaml::Node* decimal = nullptr;
  for (const yaml::Entry& entry : map.entries) {
    const std::string key = known_key(entry.key, keys, "form of parameter");
    if (key == "was") {
      param.was = Literal::read(entry.value);
    } else if (key == "decimal") {
      decimal = &entry.value;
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
  if (form == "values") read_list(chosen->value, param);
  if (form == "range") read_range(chosen->value, param);
  if (form == "glob") read_glob(chosen->value, param);
  if (form.ends_with("uniform")) read_distribution(chosen->value, form == "log_uniform", param);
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

void add_samples(Description& description, const std::optional<Text>& samples,
                 const std::optional<Text>& seed, Diagnostics& diagnostics) {
  std::vector<ParamSpec*> random;
  const auto collect = [&](std::vector<ParamSpec>& params) {
    for (ParamSpec& param : params) {
      if (param.form == Form::kRandom) random.push_back(&param);
    }
  };
  collect(description.params);
  for (StepSpec& step : description.steps) collect(step.params);
  if (random.empty()) {
    if (!samples) return;
    diagnostics.warning(samples->span(), "'samples' does nothing, since no parameter is random")
        .hint("make one {uniform: [a, b]} or {log_uniform: [a, b]}; 'repeats' runs a task again");
    return;
  }

  ParamSpec axis{.name = std::string(kSampleAxis), .span = random.front()->span};
  attempt(diagnostics, [&] {
    if (!samples) {
      throw Mistake(axis.span, "a random parameter needs 'samples'",
                    "say how many to draw at the top of the file, as in 'samples: 20'");
    }
    const int64_t number =
        seed ? read_count(*seed, seed->source(), "random_seed", 0, INT64_MAX) : 0;
    for (ParamSpec* param : random) param->random.seed = number;
    if (samples->is_constant()) read_count(*samples, samples->source(), "samples", 1, INT64_MAX);
    axis.span = samples->span();
    axis.form = Form::kRange;
    axis.values = {Literal::of(Text::verbatim("0", axis.span)), Literal::of(*samples)};
  });
  description.params.insert(description.params.begin(), std::move(axis));
}

}  // namespace muster::native
