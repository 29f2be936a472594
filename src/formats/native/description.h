// A campaign file, read but not yet expanded into tasks.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "formats/native/bindings.h"
#include "formats/native/distribution.h"
#include "formats/native/text.h"
#include "model/campaign.h"
#include "model/command.h"
#include "search/trials/rule.h"

namespace muster::native {

struct Name {
  std::string text;
  SourceSpan span;
};

// The hidden axis along which all random parameters move together. No parameter can be called so.
inline constexpr std::string_view kSampleAxis = "#sample";

struct ParamSpec {
  enum class Form {
    kFixed,     // One constant.
    kDerived,   // One value with holes.
    kLate,      // Derived from what only a command knows, such as `dir`, and so not stored.
    kList,      // Also the rows of a table.
    kComputed,  // One value with holes, which gives the list.
    kRange,     // Start, end and perhaps stride.
    kGlob,      // Patterns.
    kRandom,    // One value for each sample.
    kBroken,    // Could not be read. Kept so that its uses are not reported as well.
  };

  std::string name;
  SourceSpan span;
  Form form = Form::kBroken;
  std::vector<Literal> values;
  std::optional<Literal> was;
  std::optional<Text> when;           // Unless this holds, the only value is `null`.
  std::vector<std::string> headings;  // Of a table's columns, as typed. Empty for other forms.
  Distribution random;
  NameSet uses;  // The names in its holes.

  std::string spelling;  // The name as typed, such as "batch-size" for `batch_size`.
  size_t position = 0;   // Among the parameters that are written together.

  // Unlike `repeat`, which Muster adds.
  bool is_typed() const { return !spelling.empty() || name.empty(); }
  bool is_table() const { return !headings.empty(); }
  bool is_axis() const { return form != Form::kFixed && !is_derived(); }
  bool has_fixed_count() const {
    return !is_axis() || (form == Form::kList && !when) || form == Form::kRandom;
  }
  bool is_derived() const { return form == Form::kDerived || form == Form::kLate; }
  std::vector<const Text*> texts() const;
};

using ParamList = std::vector<const ParamSpec*>;

const ParamSpec* find_param(const std::vector<ParamSpec>& params, std::string_view name);

struct Need {
  Name step;
  Until until = Until::kDone;
};

struct MetricTexts {
  Name name;
  std::optional<Text> pattern, json, logged, file, unit, reduce, goal;
  std::optional<Name> at;
  std::optional<Text> formula;  // Has no holes, and is not among texts().

  std::vector<const Text*> texts() const;
};

// A setting that is a small map, such as `follow`.
struct Block {
  SourceSpan span;
  std::map<std::string, Text, std::less<>> fields;

  const Text* find(std::string_view key) const {
    const auto found = fields.find(key);
    return found != fields.end() ? &found->second : nullptr;
  }
};

// A step, with what it inherits from the top of the file.
struct StepSpec {
  Name name;
  std::map<std::string, SourceSpan, std::less<>> setting_spans;

  // Which tasks the step has.
  std::optional<std::vector<Name>> over;
  std::vector<ParamSpec> params;
  std::vector<Text> where;
  std::vector<Need> needs;  // The followed step comes first, with Until::kNothing.
  std::optional<Block> follow;
  std::optional<Block> pick;

  // What the tasks run.
  std::optional<Text> script;
  std::vector<Text> argv;
  std::vector<Text> setup;
  std::vector<std::pair<std::string, Text>> env;
  std::optional<Text> cwd;
  std::vector<Text> inputs;
  std::optional<Text> image;
  std::vector<Text> mounts;
  std::map<std::string, std::vector<std::pair<std::string, Text>>> place_settings;
  std::optional<std::vector<Text>> snapshot;  // Globs; none for what git tracks.
  CodeUse code_use = CodeUse::kUntilEdited;

  // How the tasks are run.
  std::map<std::string, Text, std::less<>> kind_settings;
  std::optional<std::vector<Name>> gpu_memory_by;
  std::optional<Block> stop;
  std::optional<Block> checkpoint;
  std::optional<Text> max_parallel;
  std::vector<MetricTexts> metrics;

  std::vector<const Text*> command_texts() const;
  std::vector<const Text*> kind_texts() const;  // Of `kind_settings` and `metrics`.
  bool has_metric(std::string_view metric) const;
  bool takes_all_logged() const { return metrics.empty(); }
};

struct SearchSpec {
  struct Start {
    struct Given {
      Name name;
      python::Value value;
      SourceSpan span;
    };
    std::vector<Given> values;
    SourceSpan span;
  };

  Block block;  // Has `metric` and `goal`, if there are any.
  search::Rule::Method method = search::Rule::Method::kLearn;
  std::optional<double> target;
  std::optional<int> parallel;
  std::optional<std::vector<Name>> seeds;
  std::vector<Start> starts;
};

struct Description {
  std::optional<Text> name;
  std::optional<Text> max_failures;
  std::optional<std::string> notify;
  std::vector<ParamSpec> params;
  std::vector<Text> where;
  std::vector<StepSpec> steps;
  std::vector<std::string> tables;   // The CSV files that were read.
  std::vector<std::string> results;  // As in Campaign.

  std::optional<SearchSpec> search;

  NameSet dotted_names;  // Those of all_params() that have a dot.
  NameSet seeds;         // The lists that only repeat a setting.

  const SearchSpec& searched() const { return search.value(); }

  // The references of `text`, in which a parameter with dots is one name, or one attribute of a
  // step.
  std::vector<python::Reference> references_in(const Text& text) const;

  ParamList all_params() const;  // The campaign's, and then each step's.
  std::optional<StepIndex> find_step(std::string_view step) const;
};

}  // namespace muster::native
