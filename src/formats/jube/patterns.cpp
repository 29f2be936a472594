#include "formats/jube/patterns.h"

#include <atomic>
#include <mutex>
#include <set>

#include "base/errors.h"
#include "base/strings.h"
#include "base/unicode.h"
#include "formats/jube/scripts.h"
#include "formats/jube/tally.h"
#include "os/events.h"
#include "os/file.h"
#include "os/glob.h"
#include "os/limits.h"
#include "os/path.h"
#include "text/regex.h"

namespace muster::jube {
namespace {

constexpr size_t kMostKeptRegexes = 10'000;

// The regular expression behind `$jube_pat_int` and its like.
std::optional<std::string> predefined_pattern(std::string_view name) {
  constexpr std::string_view kPrefix = "jube_pat_";
  if (!name.starts_with(kPrefix)) return std::nullopt;
  name.remove_prefix(kPrefix.size());
  if (name == "bl") return R"((?:\s+))";
  const std::string_view opening = name.starts_with('n') ? "(?:" : "(";
  if (name.starts_with('n')) name.remove_prefix(1);
  if (name == "int") return fmt::format(R"({}[+-]?\d+))", opening);
  if (name == "wrd") return fmt::format(R"({}\S+))", opening);
  if (name == "fp") return fmt::format(R"({}[+-]?(?:\d*\.?\d+(?:[eE][-+]?\d+)?|\d+\.)))", opening);
  return std::nullopt;
}

void add_patterns(const Benchmark& benchmark, const std::vector<std::string>& uses,
                  std::vector<const Pattern*>& patterns) {
  for (const std::string& use : uses) {
    for (const Pattern& pattern : find_named(benchmark.pattern_sets, use)->patterns) {
      if (std::ranges::count(patterns, pattern.name, &Pattern::name) == 0)
        patterns.push_back(&pattern);
    }
  }
}

// A pattern may use parameters, and the text of other patterns.
std::string regex_text(const Pattern& pattern, const std::vector<const Pattern*>& others,
                       const Scope& scope) {
  return fill_in(pattern.text, [&](std::string_view name) -> std::optional<std::string> {
    if (auto predefined = predefined_pattern(name)) return predefined;
    if (auto value = analysed_value(scope, name)) return value;
    const auto other = std::ranges::find(others, name, &Pattern::name);
    if (other == others.end() || *other == &pattern) return std::nullopt;
    return (*other)->text;
  });
}

// A file's text, with the line ends that Python would give. Empty if the file is missing.
std::string read_text(const std::string& path) {
  if (!os::is_regular(path)) return "";
  std::string text = os::read_file(path).value_or("");
  if (text.find('\r') == std::string::npos) return text;
  text = replace_all(std::move(text), "\r\n", "\n");
  std::ranges::replace(text, '\r', '\n');
  return text;
}

// Every group that is not empty is a value. Without groups, the whole match is.
void search(const Regex& regex, std::string_view text, Tally& tally) {
  for (size_t from = 0; const auto match = regex.search(text, from);) {
    for (size_t group = regex.group_count() > 0 ? 1 : 0; group < match->groups.size(); ++group) {
      const std::string_view value = match->groups[group].value_or("");
      if (!value.empty()) tally.add(value);
    }
    from = match->end + (match->begin == match->end ? 1 : 0);
  }
}

class Scanner {
 public:
  Scanner(const Context& context, const Analyser& analyser, const Analyser::Target& target,
          Diagnostics& diagnostics)
      : context_(context), analyser_(analyser), target_(target), diagnostics_(diagnostics) {}

  // May be called from several threads.
  PoolValues scan(const Pool& pool) {
    std::map<std::string_view, Tally> tallies;
    PoolValues values;
    int64_t matches = 0;
    for (const Workpackage* workpackage : pool) {
      for (const Analyser::File& file : target_.files) scan_file(*workpackage, file, tallies);
      const int64_t before = std::exchange(matches, 0);
      for (const auto& [name, tally] : tallies) matches += tally.count();
      if (!tallies.empty() && matches == before) values.unmatched.push_back(workpackage);
    }
    for (const auto& [name, tally] : tallies) tally.write(values.cells);
    return values;
  }

 private:
  void scan_file(const Workpackage& workpackage, const Analyser::File& file,
                 std::map<std::string_view, Tally>& tallies) {
    std::vector<const Pattern*> patterns;
    add_patterns(context_.benchmark, file.uses, patterns);
    add_patterns(context_.benchmark, analyser_.uses, patterns);
    const Scope scope(context_, workpackage);
    const std::string dir = work_dir_of(context_, workpackage);
    const std::string name = expand_path(
        fill_in(file.path, [&](std::string_view used) { return analysed_value(scope, used); }));
    std::vector<std::string> paths =
        os::has_wildcards(name) ? os::glob(dir, name) : std::vector<std::string>();
    if (paths.empty()) paths.push_back(name);

    for (const std::string& path : paths) {
      if (!os::exists(os::join_path(dir, path))) continue;  // Not even a default applies.
      const std::string text = read_text(os::join_path(dir, path));
      for (const Pattern* pattern : patterns) {
        if (pattern->mode != Mode::kPattern) continue;
        Tally& tally = tallies.try_emplace(pattern->name, *pattern).first->second;
        if (text.empty()) continue;
        try {
          search(compile(regex_text(*pattern, patterns, scope), pattern->dot_all), text, tally);
        } catch (const Error& error) {
          warn(*pattern,
               fmt::format("in {}: {}", os::short_path(os::join_path(dir, path)), error.what()),
               error.hint());
        }
        if (tally.first_mistyped().empty()) continue;
        warn(*pattern,
             fmt::format("'{}' is passed over, since it is not of type {}",
                         ellipsize(printable(tally.first_mistyped()), 60), name_of(pattern->type)),
             "make the pattern stricter, or its type 'string'");
      }
    }
  }

  Regex compile(std::string text, bool dot_all) {
    const std::lock_guard lock(mutex_);
    if (compiled_.size() > kMostKeptRegexes)
      compiled_.clear();  // Each workpackage may have its own.
    const RegexFlags flags{.multiline = true, .dot_all = dot_all};
    return compiled_.try_emplace({text, dot_all}, text, flags).first->second;
  }

  void warn(const Pattern& pattern, const std::string& message, const std::string& hint) {
    const std::lock_guard lock(mutex_);
    diagnostics_.warning(pattern.span, "{}", message).hint(hint);
  }

  const Context& context_;
  const Analyser& analyser_;
  const Analyser::Target& target_;
  Diagnostics& diagnostics_;
  std::mutex mutex_;
  std::map<std::pair<std::string, bool>, Regex> compiled_;
};

// Evaluates each derived pattern once, after those that it uses.
class Deriver {
 public:
  Deriver(const std::vector<const Pattern*>& patterns, Scope scope, Cells& cells,
          Diagnostics& diagnostics, Programs programs)
      : patterns_(patterns),
        scope_(scope),
        cells_(cells),
        diagnostics_(diagnostics),
        programs_(programs) {}

  void derive(const Pattern& pattern) {
    if (pattern.mode == Mode::kPattern || !begun_.insert(&pattern).second) return;
    Inputs inputs;
    std::optional<Cell> cell;
    try {
      const std::string script =
          fill_in(pattern.text, [&](std::string_view name) { return find(name, inputs); });
      const auto result = programs_ == Programs::kAllowed
                              ? evaluate(pattern.mode, script)
                              : evaluate_without_programs(pattern.mode, script);
      if (!result) {
        cells_[pattern.name] = {.outcome = Cell::Outcome::kNeedsProgram};
        return;
      }
      const std::string& text = *result;
      cell = Cell::of(text, pattern.type);
      if (!cell && !trim(text).empty()) {
        throw Error(fmt::format("'{}' is not of type {}", ellipsize(printable(text), 60),
                                name_of(pattern.type)));
      }
    } catch (const Error& error) {
      if (!inputs.are_lacking && !pattern.fallback) {
        diagnostics_.warning(pattern.span, "'{}' cannot be evaluated: {}", pattern.name,
                             error.what());
      }
    }
    if (!cell && pattern.fallback) cell = Cell::lenient(*pattern.fallback, pattern.type);
    if (!cell) {
      cell = pattern.type == Type::kString ? Cell() : Cell{"nan", Type::kFloat};
      cell->outcome = Cell::Outcome::kFailed;
    }
    if (inputs.need_program) cell->outcome = Cell::Outcome::kNeedsProgram;
    cells_[pattern.name] = std::move(*cell);
  }

 private:
  struct Inputs {
    bool are_lacking = false;
    bool need_program = false;
  };

  std::optional<std::string> find(std::string_view name, Inputs& inputs) {
    const Pattern* source = pattern_behind(patterns_, name);
    if (source != nullptr) derive(*source);
    const auto cell = cells_.find(name);
    if (source != nullptr &&
        (cell == cells_.end() || cell->second.text == "nan" || cell->second.text.empty())) {
      inputs.are_lacking = true;
    }
    if (cell != cells_.end()) {
      inputs.need_program |= cell->second.outcome == Cell::Outcome::kNeedsProgram;
      return escape(cell->second.text);
    }
    const auto predefined = predefined_pattern(name);
    return predefined ? predefined : analysed_value(scope_, name);
  }

  const std::vector<const Pattern*>& patterns_;
  Scope scope_;
  Cells& cells_;
  Diagnostics& diagnostics_;
  Programs programs_;
  std::set<const Pattern*> begun_;
};

void check_regexes(const PatternSet& set, Diagnostics& diagnostics) {
  for (const Pattern& pattern : set.patterns) {
    if (pattern.mode != Mode::kPattern) continue;
    const std::string text = substitute(pattern.text, predefined_pattern);
    if (!names_in(text).empty()) continue;
    try {
      Regex{unescape(text)};
    } catch (const Error& error) {
      diagnostics.warning(pattern.span, "'{}' will match nothing: {}", pattern.name, error.what())
          .hint(error.hint());
    }
  }
}

void check_columns(const Benchmark& benchmark, const Result& result, Diagnostics& diagnostics) {
  std::vector<const Pattern*> patterns;
  for (const std::string& name : result.analysers) {
    const Analyser& analyser = *find_named(benchmark.analysers, name);
    for (const Analyser::Target& target : analyser.targets) {
      std::ranges::copy(patterns_of(benchmark, analyser, target), std::back_inserter(patterns));
    }
  }
  std::vector<std::string> names;
  names.reserve(patterns.size());
  for (const Pattern* pattern : patterns) names.push_back(pattern->name);
  for (const ParameterSet& set : benchmark.parameter_sets) {
    for (const Parameter& parameter : set.parameters) names.push_back(parameter.name);
  }
  const auto is_known = [&](std::string_view name) {
    return name.starts_with("jube_") || pattern_behind(patterns, name) != nullptr ||
           std::ranges::count(names, name) > 0 ||
           std::ranges::any_of(benchmark.steps, [&](const StepDefinition& step) {
             return name.ends_with("_" + step.name) &&
                    std::ranges::count(names, name.substr(0, name.size() - step.name.size() - 1)) >
                        0;
           });
  };
  for (const Column& column : result.columns) {
    if (is_known(column.name)) continue;
    diagnostics.warning(column.span, "nothing fills the column '{}'", column.name)
        .hint(suggest(column.name, names));
  }
}

}  // namespace

std::optional<std::string> analysed_value(const Scope& scope, std::string_view name) {
  const auto value = scope(name);
  return value ? std::optional(std::string(trim(*value))) : std::nullopt;
}

std::vector<PoolValues> apply_patterns(const Context& context, const Analyser& analyser,
                                       const Analyser::Target& target,
                                       const std::vector<Pool>& pools, Diagnostics& diagnostics,
                                       Programs programs) {
  std::vector<PoolValues> values(pools.size());
  Scanner scanner(context, analyser, target, diagnostics);
  std::atomic<size_t> next = 0;
  const auto work = [&](const std::stop_token&) {
    for (size_t pool = next++; pool < pools.size(); pool = next++)
      values[pool] = scanner.scan(pools[pool]);
  };
  const size_t workers = pools.size() > 1 ? std::min<size_t>(pools.size(), os::usable_cpus()) : 1;
  std::vector<std::jthread> threads;
  while (threads.size() + 1 < workers) threads.push_back(os::start_thread(work));
  work({});
  threads.clear();

  const std::vector<const Pattern*> patterns = patterns_of(context.benchmark, analyser, target);
  for (size_t pool = 0; pool < pools.size(); ++pool) {
    Deriver deriver(patterns, Scope(context, *pools[pool].front()), values[pool].cells, diagnostics,
                    programs);
    for (const Pattern* pattern : patterns) deriver.derive(*pattern);
  }
  return values;
}

std::vector<const Pattern*> patterns_of(const Benchmark& benchmark, const Analyser& analyser,
                                        const Analyser::Target& target) {
  std::vector<const Pattern*> patterns;
  add_patterns(benchmark, analyser.uses, patterns);
  for (const Analyser::File& file : target.files) add_patterns(benchmark, file.uses, patterns);
  return patterns;
}

const Pattern* pattern_behind(const std::vector<const Pattern*>& patterns, std::string_view name) {
  const auto exact = std::ranges::find(patterns, name, &Pattern::name);
  if (exact != patterns.end()) return *exact;
  const size_t cut = name.rfind('_');
  if (cut == std::string_view::npos || std::ranges::count(kStatistics, name.substr(cut)) == 0)
    return nullptr;
  const auto found = std::ranges::find(patterns, name.substr(0, cut), &Pattern::name);
  return found != patterns.end() && (*found)->mode == Mode::kPattern ? *found : nullptr;
}

std::string unit_of(const Pattern& pattern, std::string_view name) {
  const std::string_view statistic = name.substr(pattern.name.size());
  return statistic == "_cnt" || statistic == "_sum2" ? "" : pattern.unit;
}

void check_analysis(const Benchmark& benchmark, Diagnostics& diagnostics) {
  for (const PatternSet& set : benchmark.pattern_sets) check_regexes(set, diagnostics);
  for (const Result& result : benchmark.results) check_columns(benchmark, result, diagnostics);
}

}  // namespace muster::jube
