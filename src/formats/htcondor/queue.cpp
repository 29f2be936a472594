#include "formats/htcondor/queue.h"

#include <algorithm>
#include <array>
#include <set>

#include "base/mistake.h"
#include "base/strings.h"
#include "formats/htcondor/classad/evaluator.h"
#include "formats/htcondor/macros.h"
#include "formats/htcondor/outside_text.h"
#include "formats/htcondor/quoting.h"
#include "formats/htcondor/run_filter.h"
#include "model/campaign.h"
#include "os/file.h"
#include "os/glob.h"
#include "os/path.h"

namespace muster::htcondor {
namespace {

constexpr int64_t kMostVariables = 1000;
constexpr std::string_view kSeparators = ", \t";
constexpr const char* kForms =
    "write 'queue 5', 'queue lr in (0.1, 0.01)', 'queue a, b from FILE' or 'queue f matching "
    "*.csv'";

struct Slice {
  std::optional<int64_t> start;
  std::optional<int64_t> stop;
  int64_t stride = 1;

  bool has(int64_t index, int64_t size) const {
    const auto place = [&](int64_t bound) {
      return bound < 0 ? std::max<int64_t>(bound + size, 0) : bound;
    };
    const int64_t first = place(start.value_or(0));
    return index >= first && index < place(stop.value_or(size)) && (index - first) % stride == 0;
  }
};

// What stands between the keyword and the items.
struct Options {
  Slice slice;
  bool takes_files = true;
  bool takes_folders = true;
  bool is_table = false;
};

// Leaves `text` as it is unless it starts with a slice. "[3]" means "[3:]".
bool take_slice(std::string_view& text, Slice& slice) {
  const size_t close = text.find(']');
  if (!text.starts_with('[') || close == std::string_view::npos) return false;
  const std::vector<std::string_view> fields = split(text.substr(1, close - 1), ':');
  std::array<std::optional<int64_t>, 3> numbers;
  if (fields.size() > numbers.size()) return false;
  for (size_t i = 0; i < fields.size(); ++i) {
    numbers[i] = parse_integer(trim(fields[i]));
    if (!numbers[i] && !trim(fields[i]).empty()) return false;
  }
  slice = {numbers[0], numbers[1], numbers[2].value_or(1)};
  if (slice.stride < 1) throw UsageError("the stride of a slice must be at least 1");
  text = trim(text.substr(close + 1));
  return true;
}

Options take_options(std::string_view& text, std::string_view keyword) {
  Options options;
  for (;;) {
    if (take_slice(text, options.slice)) continue;
    std::string_view rest = text;
    const std::string word = to_lower(take_word(rest, "(["));
    const bool is_option = keyword == "matching"
                               ? word == "files" || word == "dirs" || word == "any"
                               : keyword == "from" && word == "table";
    if (!is_option || rest.empty()) return options;
    if (word == "table" && text.substr(word.size()).starts_with('(')) {
      throw UsageError("Muster does not read the options of 'table(...)'",
                       "write 'from table FILE', with commas, and the names in the first row");
    }
    options.is_table = word == "table";
    options.takes_files = word != "dirs";
    options.takes_folders = word != "files";
    text = rest;
  }
}

int64_t count_in(std::string_view text) {
  if (text.empty()) return 1;
  const auto count = classad::evaluate_text(text).whole_number();
  if (!count || *count < 0) {
    throw UsageError(
        fmt::format("'{}' is not a number of jobs", text),
        text.find('#') != std::string_view::npos ? "a comment needs a line of its own" : kForms);
  }
  return *count;
}

void check_new_variable(std::string_view name, const std::vector<std::string>& others) {
  if (classad::has_name(others, name))
    throw UsageError(fmt::format("the variable '{}' is named twice", name), "names ignore case");
  if (std::ssize(others) == kMostVariables)
    throw UsageError(fmt::format("there are over {} variables", with_commas(kMostVariables)),
                     kForms);
}

// The variables are the names at the end of `text`, and the count is what comes before them.
void read_head(std::string_view text, Queue& queue) {
  for (;;) {
    text = text.substr(0, text.find_last_not_of(kSeparators) + 1);
    const std::string_view word = text.substr(text.find_last_of(kSeparators) + 1);
    if (!is_macro_name(word) || (!is_letter(word.front()) && parse_number(word))) break;
    check_new_variable(word, queue.variables);
    queue.variables.emplace(queue.variables.begin(), word);
    text.remove_suffix(word.size());
  }
  queue.count = count_in(text);
}

std::vector<Line> listed_rows(std::string_view text, const SourceSpan& span, Lines& lines) {
  if (!text.starts_with('(')) return {{std::string(text), span}};
  const bool is_closed = text.ends_with(')');
  std::vector<Line> rows;
  const std::string_view first = trim(text.substr(1, text.size() - (is_closed ? 2 : 1)));
  if (!first.empty()) rows.push_back({std::string(first), span});
  if (is_closed) return rows;
  while (auto line = lines.next()) {
    if (line->text.starts_with(')')) return rows;
    rows.push_back(std::move(*line));
  }
  throw Mistake(span, "the '(' of this list is never closed",
                "a list of several lines ends with a line that starts with ')'");
}

std::vector<Line> outside_rows(std::string_view text, const SourceSpan& span,
                               const std::string& folder) {
  if (text == "-")
    throw UsageError("items cannot come from standard input",
                     "put them in a file, so that the run can be resumed");
  Lines lines(text.ends_with('|') ? output_of(trim(text.substr(0, text.size() - 1)), folder, span)
                                  : read_text(text, folder, span));
  std::vector<Line> rows;
  while (auto line = lines.next_as_it_is()) {
    if (std::ssize(rows) == kMaxTasks)
      throw UsageError(fmt::format("there are over {} items", with_commas(kMaxTasks)));
    rows.push_back({std::string(trim(line->text)), std::move(line->span)});
  }
  return rows;
}

// The first row of a table names the variables, whatever the statement has called them.
void read_header(std::vector<Line>& rows, const SourceSpan& span, Queue& queue,
                 Diagnostics& diagnostics) {
  if (rows.empty()) return;
  const Line& header = rows.front();
  std::vector<std::string> names;
  located_at(header.span, [&] {
    for (const std::string_view name : split(header.text, ',')) {
      if (!is_macro_name(trim(name)) || parse_number(trim(name))) {
        throw UsageError("the first row of a table must name its columns",
                         "write bare names with commas, as in 'lr,seed', or leave out 'table'");
      }
      check_new_variable(trim(name), names);
      names.emplace_back(trim(name));
    }
  });
  if (!queue.variables.empty() &&
      !std::ranges::equal(queue.variables, names, classad::is_same_name)) {
    diagnostics
        .warning(span, "as in HTCondor, the variables are those of the table's first row: {}",
                 join(names, ", "))
        .hint("name none before 'from'");
  }
  queue.variables = std::move(names);
  queue.is_table = true;
  rows.erase(rows.begin());
}

// What HTCondor makes of a row that was probably saved as CSV. Empty if nothing points to that.
std::string_view surprise_in(std::string_view row, const std::vector<std::string_view>& columns) {
  if (row.starts_with('#')) return "this line is an item, not a comment";
  if (columns.size() < 2) return {};
  if (columns.front().ends_with(';') ||
      (columns.back().empty() && columns.front().find(';') != std::string_view::npos)) {
    return "a semicolon does not separate columns";
  }
  if (columns.front().starts_with('"'))
    return "quotes are part of the value, and do not group words";
  if (columns.back().starts_with(',') || columns.back().ends_with(','))
    return "the last variable takes the rest of this line, with its commas";
  return {};
}

void warn_of_first_surprise(const std::vector<Line>& rows, const Queue& queue,
                            Diagnostics& diagnostics) {
  for (const Line& row : rows) {
    const Queue::Item item{.text = row.text};
    const std::string_view surprise = surprise_in(item.text, queue.columns_of(item));
    if (surprise.empty()) continue;
    diagnostics.warning(row.span, "{}", surprise)
        .hint(fmt::format("items are not CSV: each line is one, and each {} ends a column",
                          queue.is_table ? "comma" : "comma or blank"));
    return;
  }
}

// Releases of HTCondor make different jobs of an empty row, and of a short one.
std::vector<std::string> checked_rows(std::vector<Line> rows, const Queue& queue,
                                      Diagnostics& diagnostics) {
  constexpr const char* kDiffer = "releases of HTCondor differ in what they make of it";
  for (; !rows.empty() && rows.back().text.empty(); rows.pop_back()) {
    if (rows.size() > 1 && rows[rows.size() - 2].text.empty()) continue;
    diagnostics
        .warning(rows.back().span,
                 "this empty line is left out, but HTCondor would queue a job for it")
        .hint("remove it");
  }
  warn_of_first_surprise(rows, queue, diagnostics);
  std::vector<std::string> items;
  size_t most_columns = 0;
  for (Line& row : rows) {
    if (row.text.empty())
      throw Mistake(row.span, "there is an empty line among the items",
                    fmt::format("remove it; {}", kDiffer));
    const Queue::Item item{.text = std::move(row.text)};
    std::vector<std::string_view> columns = queue.columns_of(item);
    while (!columns.empty() && columns.back().empty()) columns.pop_back();
    if (columns.size() < most_columns) {
      throw Mistake(row.span,
                    fmt::format("this item has no value for '{}'", queue.variables[columns.size()]),
                    fmt::format("fill it in, if only with $(nothing); {}", kDiffer));
    }
    most_columns = columns.size();
    items.push_back(item.text);
  }
  return items;
}

std::vector<std::string> words_in(const std::vector<Line>& rows) {
  std::vector<std::string> words;
  for (const Line& row : rows)
    std::ranges::move(split_at_any(row.text, kSeparators), std::back_inserter(words));
  return words;
}

std::vector<std::string> matches_of(const std::vector<std::string>& patterns,
                                    const Options& options, const Submission& submission) {
  const std::string& folder = submission.folder;
  std::vector<std::string> matches;
  std::set<std::string> seen;
  for (std::string pattern : patterns) {
    while (pattern.find("**") != std::string::npos) pattern = replace_all(pattern, "**", "*");
    std::vector<std::string> paths = os::glob(folder, pattern);
    for (std::string& path : paths) {
      if (!path.ends_with('/') && os::is_folder(os::join_path(folder, path))) path += '/';
    }
    drop_runs(paths, pattern, submission);
    std::ranges::sort(paths);
    for (const std::string& path : paths) {
      if ((path.ends_with('/') ? options.takes_folders : options.takes_files) &&
          seen.insert(path).second)
        matches.push_back(path);
    }
  }
  return matches;
}

}  // namespace

std::vector<std::string_view> Queue::columns_of(const Item& item) const {
  constexpr std::string_view kUnitSeparator = "\x1F";
  const bool has_units = item.text.find(kUnitSeparator) != std::string::npos;
  const std::string_view usual = is_table ? "," : kSeparators;
  std::vector<std::string_view> columns;
  std::string_view rest = item.text;
  while (columns.size() + 1 < variables.size()) {
    const size_t end =
        std::min(rest.find_first_of(has_units ? kUnitSeparator : usual), rest.size());
    columns.push_back(trim(rest.substr(0, end)));
    rest = trim(rest.substr(std::min(end + 1, rest.size())));
  }
  if (!variables.empty()) columns.push_back(rest);
  return columns;
}

Queue read_queue(std::string_view text, const SourceSpan& span, Lines& lines,
                 const Submission& submission, Diagnostics& diagnostics) {
  std::string_view rest = text;
  std::string keyword;
  size_t head_size = 0;
  while (keyword != "in" && keyword != "from" && keyword != "matching") {
    if (rest.empty()) return {.count = count_in(text), .items = {{}}};
    head_size = text.size() - rest.size();
    keyword = to_lower(take_word(rest, "(["));
    if (keyword.empty()) rest = trim(rest.substr(1));
  }
  if (rest.empty()) throw UsageError(fmt::format("nothing follows '{}'", keyword), kForms);
  const Options options = take_options(rest, keyword);
  const bool is_outside = keyword == "from" && !rest.starts_with('(');
  std::vector<Line> rows =
      is_outside ? outside_rows(rest, span, submission.folder) : listed_rows(rest, span, lines);

  Queue queue;
  read_head(text.substr(0, head_size), queue);
  if (options.is_table) read_header(rows, span, queue, diagnostics);
  if (queue.variables.empty()) queue.variables = {"Item"};
  std::vector<std::string> items =
      keyword == "from" ? checked_rows(std::move(rows), queue, diagnostics) : words_in(rows);
  if (keyword == "matching") items = matches_of(items, options, submission);
  for (int64_t index = 0; index < std::ssize(items); ++index) {
    if (options.slice.has(index, std::ssize(items)))
      queue.items.push_back({index, std::move(items[index])});
  }
  return queue;
}

}  // namespace muster::htcondor
