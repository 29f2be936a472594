// What a benchmark's definition says. Texts still have their `$name`s in them.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/diagnostics.h"
#include "formats/jube/element.h"

namespace muster::jube {

enum class Type { kString, kInt, kFloat };
enum class Mode { kText, kPattern, kPython, kShell, kPerl, kEnv, kTag };
enum class UpdateMode { kNever, kUse, kStep, kCycle, kAlways };

std::string_view name_of(Type type);
Type parse_type(std::string_view name);  // An unknown name means kString.

struct Parameter {
  std::string name;
  std::string text;
  std::string separator = ",";  // Empty for none.
  std::string unit;
  Type type = Type::kString;
  Mode mode = Mode::kText;
  UpdateMode update = UpdateMode::kNever;
  bool is_exported = false;
  SourceSpan span;
  std::string set;

  bool is_updated_by(UpdateMode event) const {
    return update == event || update == UpdateMode::kAlways;
  }
};

struct ParameterSet {
  std::string name;
  std::vector<Parameter> parameters;  // Each name once.
};

// A `do`, or a `prepare`.
struct Operation {
  std::string command;
  std::string active;
  std::string stdout_file;
  std::string stderr_file;
  std::string work_dir;
  std::string done_file;
  std::string error_file;
  std::string break_file;
  bool is_shared = false;
};

struct FileEntry {
  enum class Kind { kCopy, kLink, kPrepare };

  Kind kind = Kind::kCopy;
  std::string path;
  std::string name;
  std::string source_dir;
  std::string target_dir;
  std::string base;          // The folder of the defining file, from the benchmark's home.
  bool is_internal = false;  // `path` starts from the work folder, not from `base`.
  Operation operation;       // Of a copy or a link, only `active`.
};

struct FileSet {
  std::string name;
  std::vector<FileEntry> entries;
};

struct SubstituteSet {
  struct File {
    std::string in;
    std::string out;
    bool appends = false;
  };
  struct Rule {
    std::string source;
    std::string dest;
    bool is_regex = false;
  };

  std::string name;
  std::vector<File> files;
  std::vector<Rule> rules;
};

struct Use {
  std::string name;
  SourceSpan span;
};

struct StepDefinition {
  std::string name;
  std::vector<size_t> depends;  // Places in Benchmark::steps.
  std::vector<Use> uses;
  std::vector<Operation> operations;
  std::string active;
  std::string work_dir;
  std::string suffix;
  std::string shared;
  std::string max_async;
  std::string do_log_file;
  bool exports = false;
  int iterations = 1;
  int cycles = 1;
  int procs = 1;
  SourceSpan span;
};

struct Pattern {
  std::string name;
  std::string text;
  std::string unit;
  std::optional<std::string> fallback;  // The attribute `default`.
  Type type = Type::kString;
  Mode mode = Mode::kPattern;
  bool dot_all = false;
  SourceSpan span;
};

struct PatternSet {
  std::string name;
  std::vector<Pattern> patterns;
};

struct Analyser {
  struct File {
    std::string path;
    std::vector<std::string> uses;
  };
  struct Target {
    size_t step = 0;
    std::vector<File> files;
  };

  std::string name;
  std::vector<std::string> uses;
  std::vector<Target> targets;  // Each step once.
  bool reduces = true;
  SourceSpan span;
};

struct Column {
  std::string name;
  std::string title;
  std::string format;
  size_t width = 0;
  bool is_primary = false;
  SourceSpan span;

  const std::string& label() const { return title.empty() ? name : title; }
};

enum class TableStyle { kCsv, kPretty, kAligned };

// A table, or a database.
struct Result {
  std::string name;
  std::vector<std::string> analysers;
  std::vector<Column> columns;
  std::string filter;
  std::string result_dir;
  std::vector<std::string> sort;
  TableStyle style = TableStyle::kCsv;
  std::string separator = ",";
  bool is_transposed = false;
  bool is_database = false;
  std::string database_file;
  SourceSpan span;
};

struct Benchmark {
  std::string name;
  std::string comment;
  std::vector<ParameterSet> parameter_sets;
  std::vector<FileSet> file_sets;
  std::vector<SubstituteSet> substitute_sets;
  std::vector<PatternSet> pattern_sets;
  std::vector<StepDefinition> steps;
  std::vector<Analyser> analysers;
  std::vector<Result> results;

  // The steps that `step` depends on, directly or not.
  std::vector<size_t> ancestors_of(size_t step) const;
  std::vector<std::string> usable_sets() const;  // The names of the sets that steps can use.
};

// Takes the benchmark of a Configuration. After a mistake the result must not be used.
Benchmark read_benchmark(const Element& element, Diagnostics& diagnostics);

}  // namespace muster::jube
