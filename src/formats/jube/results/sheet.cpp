#include "formats/jube/results/sheet.h"

#include <cmath>
#include <set>

#include "base/errors.h"
#include "base/strings.h"
#include "formats/jube/results/siblings.h"
#include "formats/jube/scripts.h"

namespace muster::jube {
namespace {

// What is missing comes first, then NaN, numbers and text.
using SortKey = std::tuple<int, double, std::string>;

SortKey sort_key_of(const std::optional<Cell>& cell) {
  if (!cell) return {};
  const auto number = cell->type == Type::kString ? std::nullopt : parse_number(cell->text);
  if (!number) return {3, 0, cell->text};
  return std::isnan(*number) ? SortKey{1, 0, ""} : SortKey{2, *number, ""};
}

// What one analyser has found, seen from the last workpackage of each line of descent.
class Findings {
 public:
  Findings(const Run& run, const Analyser& analyser, const std::map<WorkpackageId, Cells>& found)
      : run_(run), siblings_(run.graph()), analyser_(analyser), found_(found) {
    for (const auto& [id, cells] : found) pooled_[key_of(id)] = &cells;
  }

  // Each line is a workpackage with its ancestors after it, the nearest first.
  std::vector<Ids> lines() const {
    std::vector<Ids> lines;
    std::set<WorkpackageId> ancestors;
    for (const auto& [id, cells] : found_) {
      Ids& line = lines.emplace_back(Ids{id});
      for (size_t next = 0; next < line.size(); ++next) {
        for (const WorkpackageId parent : run_.graph()[line[next]].parents) {
          if (std::ranges::count(line, parent) == 0) line.push_back(parent);
          ancestors.insert(key_of(parent));
        }
      }
    }
    std::erase_if(lines, [&](const Ids& line) { return ancestors.contains(key_of(line.front())); });
    return lines;
  }

  std::optional<Cell> cell(const Ids& line, std::string_view name) const {
    if (name == "jube_res_analyser") return Cell{analyser_.name};
    for (const WorkpackageId id : line) {
      const auto cells = pooled_.find(key_of(id));
      if (cells == pooled_.end()) continue;
      if (const auto own = cells->second->find(name); own != cells->second->end())
        return own->second;
    }
    if (auto own = parameter(line.front(), name)) return own;
    for (const WorkpackageId id : line) {
      const std::string suffix = "_" + run_.benchmark().steps[run_.graph()[id].step].name;
      if (!name.ends_with(suffix)) continue;
      if (auto own = parameter(id, name.substr(0, name.size() - suffix.size()))) return own;
    }
    return std::nullopt;
  }

 private:
  WorkpackageId key_of(WorkpackageId id) const {
    return analyser_.reduces ? siblings_.of(id).front() : id;
  }

  std::optional<Cell> parameter(WorkpackageId id, std::string_view name) const {
    const Workpackage& workpackage = run_.graph()[id];
    const auto value = analysed_value(Scope(run_.context(), workpackage), name);
    if (!value) return std::nullopt;
    const Binding* binding = find_binding(workpackage.bindings, name);
    return Cell::lenient(unescape(*value),
                         binding != nullptr ? binding->parameter->type : type_of_variable(name));
  }

  const Run& run_;
  Siblings siblings_;
  const Analyser& analyser_;
  const std::map<WorkpackageId, Cells>& found_;
  std::map<WorkpackageId, const Cells*> pooled_;
};

// A row that lacks a value for the filter does not pass it.
bool passes(const Result& result, const Findings& findings, const Ids& line,
            Diagnostics& diagnostics) {
  const std::string condition = substitute(result.filter, [&](std::string_view name) {
    const auto cell = findings.cell(line, name);
    return cell ? std::optional(escape(cell->text)) : std::nullopt;
  });
  try {
    return is_true(unescape(condition));
  } catch (const Error& error) {
    diagnostics.warning(result.span,
                        "workpackage {} is left out, since the filter '{}' cannot be evaluated: {}",
                        line.front(), unescape(condition), error.what());
    return false;
  }
}

std::string unit_for(const Benchmark& benchmark, const Result& result, const std::string& name) {
  for (const std::string& used : result.analysers) {
    const Analyser& analyser = *find_named(benchmark.analysers, used);
    for (const Analyser::Target& target : analyser.targets) {
      if (const Pattern* pattern = pattern_behind(patterns_of(benchmark, analyser, target), name))
        return unit_of(*pattern, name);
    }
  }
  for (const ParameterSet& set : benchmark.parameter_sets) {
    const Parameter* parameter = find_named(set.parameters, name);
    if (parameter != nullptr && !parameter->unit.empty()) return parameter->unit;
  }
  return "";
}

}  // namespace

std::string Sheet::Heading::title() const {
  return unit.empty() ? column.label() : fmt::format("{}[{}]", column.label(), unit);
}

Sheet make_sheet(const Run& run, const Analysis& analysis, const Result& result,
                 Diagnostics& diagnostics) {
  Sheet sheet;
  for (const Column& column : result.columns)
    sheet.headings.push_back({column, unit_for(run.benchmark(), result, column.name)});

  using KeyedRow = std::pair<std::vector<SortKey>, Sheet::Row>;
  std::vector<KeyedRow> rows;
  for (const std::string& name : result.analysers) {
    const auto found = analysis.find(name);
    if (found == analysis.end()) continue;
    const Findings findings(run, *find_named(run.benchmark().analysers, name), found->second);
    for (const Ids& line : findings.lines()) {
      KeyedRow row;
      for (const std::string& key : result.sort)
        row.first.push_back(sort_key_of(findings.cell(line, key)));
      for (const Column& column : result.columns)
        row.second.push_back(findings.cell(line, column.name));
      const bool has_value = std::ranges::any_of(row.second, &std::optional<Cell>::has_value);
      if (has_value && passes(result, findings, line, diagnostics)) rows.push_back(std::move(row));
    }
  }
  std::ranges::stable_sort(rows, {}, &KeyedRow::first);
  for (KeyedRow& row : rows) sheet.rows.push_back(std::move(row.second));
  return sheet;
}

// Runs may have different columns.
void append_run(Sheet& all, const Sheet& sheet, int64_t id) {
  if (all.headings.empty()) all.headings.push_back({{.name = "jube_benchmark_id", .title = "id"}});
  std::vector<size_t> places;
  for (const Sheet::Heading& heading : sheet.headings) {
    size_t place = 1;
    while (place < all.headings.size() && (all.headings[place].title() != heading.title() ||
                                           std::ranges::count(places, place) > 0)) {
      ++place;
    }
    if (place == all.headings.size()) all.headings.push_back(heading);
    places.push_back(place);
  }
  for (Sheet::Row& row : all.rows) row.resize(all.headings.size());
  for (const Sheet::Row& row : sheet.rows) {
    Sheet::Row& wide = all.rows.emplace_back(all.headings.size());
    wide[0] = {std::to_string(id), Type::kInt};
    for (size_t i = 0; i < row.size(); ++i) wide[places[i]] = row[i];
  }
}

void choose_columns(Sheet& sheet, const std::vector<std::string>& selected,
                    const std::vector<std::string>& excluded) {
  for (ptrdiff_t i = std::ssize(sheet.headings) - 1; i >= 0; --i) {
    const std::string& name = sheet.headings[i].column.name;
    if ((selected.empty() || std::ranges::count(selected, name) > 0) &&
        std::ranges::count(excluded, name) == 0)
      continue;
    sheet.headings.erase(sheet.headings.begin() + i);
    for (Sheet::Row& row : sheet.rows) row.erase(row.begin() + i);
  }
}

}  // namespace muster::jube
