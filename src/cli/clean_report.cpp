#include "cli/clean_report.h"

#include <algorithm>
#include <array>

#include "base/strings.h"
#include "base/unicode.h"
#include "text/json.h"
#include "view/text/table.h"

namespace muster::cli {
namespace {

constexpr size_t kMostFoldersListed = 30;

struct UseWords {
  Use use;
  std::string_view name;  // In JSON.
  std::string_view text;
  std::string_view option;
};

constexpr auto kUseWords = std::to_array<UseWords>({
    {Use::kEarlier, "earlier", "outputs from before a redo", "--earlier"},
    {Use::kCopy, "copies", "copies of checkpoints and code", "--copies"},
    {Use::kOutput, "outputs", "outputs of finished tasks",
     "--outputs, or --keep-best N --by METRIC"},
    {Use::kOutputOfRemoved, "removed", "outputs of tasks no longer in the campaign", "--removed"},
    {Use::kUnfinished, "unfinished", "outputs of tasks that run, or would resume from them"},
    {Use::kNeeded, "needed", "what such tasks, or pending ones, need"},
    {Use::kBest, "best", "outputs of the best"},
    {Use::kPicked, "picked", "what a 'pick' has chosen"},
    {Use::kSourceOfKept, "sources", "what the kept tasks came from"},
    {Use::kUnranked, "unranked", "outputs of tasks that cannot be ranked"},
    {Use::kWithoutMetric, "without_metric",
     "outputs of steps without that metric, unless --steps names them"},
    {Use::kInput, "inputs", "files under a task's 'inputs'"},
    {Use::kLinked, "linked", "what a link leads to"},
    {Use::kUnselected, "unselected", "outputs of tasks that are not selected"},
    {Use::kRecord, "records", "logs, curves, results and provenance"},
    {Use::kOther, "other", "other files"},
});

const UseWords& words_for(Use use) { return *std::ranges::find(kUseWords, use, &UseWords::use); }

int64_t files_in(const Removal& removal) {
  return std::ranges::count_if(removal.entries, [](const os::TreeEntry& entry) {
    return entry.type != os::TreeEntry::Type::kFolder;
  });
}

Bytes total_room(const Survey& survey) {
  Bytes total;
  for (const auto& [use, size] : survey.room) total += size;
  return total;
}

// Rows for the uses that take room and for which `shows` holds.
std::string room_section(std::string_view title, const Survey& survey,
                         const std::function<bool(Use)>& shows, const Style& style) {
  Table table;
  table.add_column("", Table::Align::kRight);
  table.add_column("", Table::Align::kWhole);
  table.add_column("", Table::Align::kWhole);
  for (const auto& [use, size] : survey.room) {
    const bool has_files = std::ranges::count(survey.removals, use, &Removal::use) > 0;
    if (!shows(use) || (size == Bytes() && !has_files)) continue;
    table.add_row({fmt::format("{:>10}", format_bytes(size)), words_for(use).text,
                   Cell(words_for(use).option, Ink::kCyan)});
  }
  if (table.row_count() == 0) return "";
  return fmt::format("\n{}\n{}", style.paint(Ink::kBold, title), table.render(style));
}

std::string unentered_line(const Survey& survey) {
  if (survey.unentered.empty()) return "";
  return fmt::format("\nleft alone, as a link, a mount or an unreadable folder: {}\n",
                     printable(some_of(survey.unentered)));
}

}  // namespace

std::string room_text(const RunFolder& run, const CleanPlan& plan, const Style& style) {
  const Survey& survey = plan.survey;
  return fmt::format("{} takes {}\n", run.shown(), format_bytes(total_room(survey))) +
         room_section("Can go", survey, may_go, style) +
         room_section("Stays", survey, std::not_fn(may_go), style) + unentered_line(survey);
}

std::string removals_text(const CleanPlan& plan, bool lists_all, const Style& style) {
  const Survey& survey = plan.survey;
  std::vector<const Removal*> shown;
  for (const Removal& removal : survey.removals) shown.push_back(&removal);
  if (!lists_all && shown.size() > kMostFoldersListed) {
    std::ranges::stable_sort(shown, std::greater(), &Removal::size);
    shown.resize(kMostFoldersListed);
  }
  Table table;
  table.add_column("", Table::Align::kRight);
  table.add_column("");
  table.add_column("");
  for (const Removal* removal : shown) {
    const std::set<std::string> names = removal->names();
    table.add_row({fmt::format("{:>10}", format_bytes(removal->size())), removal->folder,
                   some_of({names.begin(), names.end()})});
  }
  std::string text;
  for (const std::string& line : plan.ranking) text += printable(line) + "\n";
  if (!shown.empty())
    text += fmt::format("\n{}\n{}", style.paint(Ink::kBold, "Goes"), table.render(style));
  if (const auto more = std::ssize(survey.removals) - std::ssize(shown); more > 0)
    text += fmt::format("  and {}: --dry-run lists all\n", count_of(more, "smaller folder"));
  const auto stays = [&](Use use) {
    return std::ranges::count(survey.removals, use, &Removal::use) == 0;
  };
  text += room_section("Stays", survey, stays, style) + unentered_line(survey);
  return text.substr(text.starts_with('\n') ? 1 : 0);
}

std::string amount_of(const std::vector<Removal>& removals) {
  Bytes size;
  int64_t files = 0;
  for (const Removal& removal : removals) {
    size += removal.size();
    files += files_in(removal);
  }
  return fmt::format("{} in {}", format_bytes(size), count_of(files, "file"));
}

std::string cleaning_json(const RunFolder& run, const CleanPlan& plan, bool lists_removals,
                          const std::optional<Removed>& removed) {
  std::string text;
  JsonWriter json(text);
  json.begin_object().key("dir").string(run.path());
  json.key("bytes").integer(total_room(plan.survey).count).key("room").begin_object();
  for (const auto& [use, size] : plan.survey.room) {
    if (size > Bytes()) json.key(words_for(use).name).integer(size.count);
  }
  json.end_object().key("left_alone").strings(plan.survey.unentered).key("folders").begin_array();
  for (const Removal& removal : plan.survey.removals) {
    if (!lists_removals) break;
    const std::set<std::string> names = removal.names();
    json.begin_object().key("path").string(removal.folder).key("task");
    removal.task != 0 ? json.integer(removal.task) : json.null();
    json.key("kind").string(words_for(removal.use).name).key("bytes").integer(removal.size().count);
    json.key("files").integer(files_in(removal)).key("names").strings({names.begin(), names.end()});
    json.end_object();
  }
  json.end_array().key("freed");
  removed ? json.integer(removed->size.count) : json.null();
  json.key("problems").strings(removed ? removed->problems : Words()).end_object();
  return text + "\n";
}

}  // namespace muster::cli
