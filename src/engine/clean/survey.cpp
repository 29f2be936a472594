#include "engine/clean/survey.h"

#include <algorithm>
#include <deque>
#include <unordered_map>
#include <unordered_set>

#include "base/strings.h"
#include "os/folder_entries.h"
#include "os/path.h"
#include "probe/task_folder.h"
#include "store/cleaned.h"

namespace muster {
namespace {

using EntryType = os::TreeEntry::Type;

constexpr int kMostLinksOnAWay = 40;  // As in the kernel.
constexpr size_t kMostNamesInFolder = 10'000;
constexpr size_t kMostNamesInHome = 200'000;

// Level by level, so that a data set uses up the limit only after what lies above it is seen.
std::vector<std::string> links_under(const std::string& home, const std::string& run_dir) {
  std::vector<std::string> links;
  size_t seen = 0;
  for (std::deque<std::string> folders = {home}; !folders.empty() && seen < kMostNamesInHome;
       folders.pop_front()) {
    for (const auto& [name, type] : os::folder_entries(folders.front(), kMostNamesInFolder)) {
      ++seen;
      std::string path = os::join_path(folders.front(), name);
      if (type == os::FolderEntry::Type::kLink) {
        links.push_back(std::move(path));
      } else if (type == os::FolderEntry::Type::kFolder && !name.starts_with('.') &&
                 path != run_dir) {
        folders.push_back(std::move(path));
      }
    }
  }
  return links;
}

class Surveyor {
 public:
  Surveyor(RunView& view, const TaskGraph& graph, const SurveyRules& rules)
      : view_(view), graph_(graph), rules_(rules), run_dir_(view.folder().path()) {}

  Survey survey() && {
    read_tree();
    sort_into_folders();
    keep_metric_files(view_);
    RunView launched(view_.folder());  // An edit to the metrics may yet be taken back.
    keep_metric_files(launched);
    for (const std::string& path : graph_.needed_paths()) keep(path, Use::kNeeded);
    for (const std::string& path : rules_.picked_files) keep(path, Use::kPicked);
    for (const std::string& path : graph_.inputs()) keep(path, Use::kInput);
    keep_link_targets();
    keep_folders_with_content();
    count_room();
    list_removals();
    return std::move(survey_);
  }

 private:
  struct Item {
    os::TreeEntry entry;
    size_t end = 0;  // The place after the last item under this one.
    Use use = Use::kOther;
  };
  struct Folder {
    size_t place = 0;
    TaskId task = 0;
    Use use = Use::kOther;
  };

  bool goes(const Item& item) const { return rules_.chosen.contains(item.use); }
  std::string absolute(const Item& item) const { return os::join_path(run_dir_, item.entry.path); }

  void read_tree() {
    std::vector<size_t> open;
    const auto close_down_to = [&](size_t depth) {
      for (; open.size() > depth; open.pop_back()) items_[open.back()].end = items_.size();
    };
    os::walk_tree(run_dir_, [&](os::TreeEntry& entry) {
      close_down_to(std::ranges::count(entry.path, '/'));
      open.push_back(items_.size());
      places_.emplace(items_.emplace_back(Item{std::move(entry)}).entry.path, open.back());
    });
    close_down_to(0);
  }

  // A folder that no task of this run has made is somebody's own.
  std::optional<OutputFolder> output_folder(const std::string& path) const {
    auto folder = output_folder_at(path);
    if (!folder || folder->path != path || !graph_.tasks().contains(folder->task))
      return std::nullopt;
    const std::string& own = graph_.tasks().at(folder->task).folder;
    const std::string stem = "earlier/" + own + ".";
    switch (folder->sort) {
      case OutputFolder::Sort::kOwn: return path == own ? folder : std::nullopt;
      case OutputFolder::Sort::kEarlier:
        return path.starts_with(stem) &&
                       path.find_first_not_of("0123456789+", stem.size()) == kNowhere
                   ? folder
                   : std::nullopt;
      case OutputFolder::Sort::kKept: break;
    }
    return os::name_of(path) == std::to_string(folder->task) ? folder : std::nullopt;
  }

  void sort_into_folders() {
    const std::vector<std::string>& steps = view_.run().steps;
    for (size_t place = 0; place < items_.size(); ++place) {
      Item& item = items_[place];
      const std::string& path = item.entry.path;
      const auto folder = output_folder(path);
      const bool leads_to_tasks =
          folder || path == "earlier" || path == "kept" || std::ranges::count(steps, path) > 0;
      if (item.entry.type == EntryType::kClosed ||
          (item.entry.type == EntryType::kLink && leads_to_tasks))
        survey_.unentered.push_back(path);
      if (os::path_inside(path, ".muster")) {
        const bool is_copy =
            os::path_inside(path, ".muster/held") || os::path_inside(path, ".muster/copies");
        if (item.use == Use::kOther) item.use = is_copy ? Use::kNeeded : Use::kRecord;
        if (rules_.takes_code_copies && path == ".muster/copies") take_code_copies(place);
      } else if (item.entry.type == EntryType::kFolder && leads_to_tasks) {
        item.use = Use::kRecord;
        if (folder) take_folder(place, *folder);
      }
    }
  }

  void take_folder(size_t top, const OutputFolder& folder) {
    const Use use = rules_.use_of(folder);
    folders_.push_back({top, folder.task, use});
    for (size_t child = top + 1; child < items_[top].end; child = items_[child].end) {
      const os::TreeEntry& entry = items_[child].entry;
      const std::string_view name = os::name_of(entry.path);
      const bool is_record = name == kCleanedMark || is_musters_own(name) ||
                             (entry.type != EntryType::kFolder && is_task_record(name));
      for (size_t place = child; place < items_[child].end; ++place) {
        const bool is_closed = items_[place].entry.type == EntryType::kClosed;
        items_[place].use = is_closed ? Use::kOther : is_record ? Use::kRecord : use;
      }
    }
  }

  // A runner removes these itself, unless it is killed. A workspace, which is a folder, may still
  // hold what a task has made.
  void take_code_copies(size_t top) {
    const auto is_busy = [](const auto& task) { return is_active(task.second.progress.state); };
    if (view_.runner() || !view_.workers().empty() || std::ranges::any_of(graph_.tasks(), is_busy))
      return;
    folders_.push_back({top, 0, Use::kCopy});
    for (size_t child = top + 1; child < items_[top].end; child = items_[child].end) {
      if (items_[child].entry.type == EntryType::kFile) items_[child].use = Use::kCopy;
    }
  }

  void keep_metric_files(RunView& view) {
    std::multimap<TaskId, const Folder*> folders;
    for (const Folder& folder : folders_) folders.emplace(folder.task, &folder);
    view.for_each(RunView::Detail::kProgress, [&](const TaskRecord& task) {
      if (task.progress.serial == 0) return;
      const auto plan = view.metric_plan(task);
      keep_files_of(*plan, os::join_path(run_dir_, task.folder));
      for (auto [at, end] = folders.equal_range(task.id); at != end; ++at) {
        const Item& top = items_[at->second->place];
        if (top.entry.path.starts_with("kept/")) continue;
        if (top.entry.path != task.folder) keep_files_of(*plan, absolute(top));
        // All logs stay, so that a metric can still be added. `archive` takes some of earlier/ too.
        if (has_outputs(at->second->place)) keep_logs(absolute(top), {});
      }
    });
  }

  bool has_outputs(size_t top) const {
    for (size_t place = top + 1; place < items_[top].end; ++place) {
      if (items_[place].use != Use::kRecord) return true;
    }
    return false;
  }

  void keep_files_of(const MetricPlan& plan, const std::string& dir) {
    for (const MetricPlan::Source& source : plan.sources) {
      if (source.origin == SeriesReader::Origin::kFile)
        keep(os::join_path(dir, source.file), Use::kRecord);
    }
    for (const auto& [pattern, where] : plan.searches) {
      if (!pattern.empty()) keep_logs(dir, where);
    }
  }

  void keep_logs(const std::string& dir, const logs::LogSearch::Where& where) {
    if (!searched_.emplace(dir, where.pattern).second) return;
    for (const logs::LogFile& log : logs::LogSearch(dir, where).find().files) {
      if (log.path.empty()) continue;
      keep(log.path, Use::kRecord);
      if (log.format != logs::Format::kMlflowDatabase) continue;
      for (const char* suffix : {"-wal", "-shm", "-journal"}) keep(log.path + suffix, Use::kRecord);
    }
  }

  // Keeps what `path` leads to, and each folder and link on the way there.
  void keep(const std::string& path, Use why) {
    std::string reached = "/";
    std::deque<std::string> names;
    const auto go_along = [&](const std::string& way) {
      if (way.starts_with('/')) reached = "/";
      const std::vector<std::string_view> parts = split(way, '/');
      names.insert(names.begin(), parts.begin(), parts.end());
    };
    go_along(path);
    for (int links = 0; !names.empty() && links <= kMostLinksOnAWay;) {
      const std::string next = os::normal_path(os::join_path(reached, names.front()));
      names.pop_front();
      const auto place = place_of(next);
      if (place) keep_item(*place, why);
      const bool is_known = place ? items_[*place].entry.type != EntryType::kLink
                                  : os::path_inside(run_dir_, next).has_value();
      const auto target = is_known ? std::nullopt : os::link_target(next);
      target ? go_along(*target) : void(reached = next);
      links += target ? 1 : 0;
    }
    // A link to the whole run says nothing of any task, but an input is digested whole.
    const auto place = place_of(reached);
    const bool is_all = reached == run_dir_ && why == Use::kInput;
    const size_t end = place ? items_[*place].end : is_all ? items_.size() : 0;
    if (!kept_whole_.insert(reached).second) return;
    for (size_t inner = place.value_or(0); inner < end; ++inner) keep_item(inner, why);
  }

  void keep_item(size_t place, Use why) {
    Item& item = items_[place];
    if (may_go(item.use) || (why == Use::kRecord && item.use != Use::kOther)) item.use = why;
    if (item.entry.type == EntryType::kLink) links_.push_back(place);
  }

  std::optional<size_t> place_of(const std::string& path) const {
    const auto inside = os::path_inside(path, run_dir_);
    const auto found = inside ? places_.find(*inside) : places_.end();
    return found != places_.end() ? std::optional(found->second) : std::nullopt;
  }

  // The links of earlier attempts and of held checkpoints count only if something leads to them.
  void keep_link_targets() {
    for (size_t place = 0; place < items_.size(); ++place) {
      const Item& item = items_[place];
      if (item.entry.type == EntryType::kLink && !goes(item) &&
          !item.entry.path.starts_with("earlier/") && !item.entry.path.starts_with(".muster/"))
        links_.push_back(place);
    }
    const std::string home = os::normal_path(os::join_path(run_dir_, view_.run().home));
    for (const std::string& link : links_under(home, run_dir_)) keep(link, Use::kLinked);
    for (std::unordered_set<size_t> followed; !links_.empty();) {
      const size_t place = links_.back();
      links_.pop_back();
      if (followed.insert(place).second) keep(absolute(items_[place]), Use::kLinked);
    }
  }

  void keep_folders_with_content() {
    for (size_t place = items_.size(); place-- > 0;) {
      Item& item = items_[place];
      for (size_t child = place + 1; child < item.end && may_go(item.use);
           child = items_[child].end) {
        if (!may_go(items_[child].use)) item.use = items_[child].use;
      }
    }
  }

  void count_room() {
    std::unordered_map<uint64_t, uint32_t> names_that_go;
    for (const Item& item : items_) {
      if (item.entry.names > 1 && goes(item)) ++names_that_go[item.entry.inode];
    }
    std::unordered_set<uint64_t> counted;
    for (const bool is_going : {false, true}) {
      for (Item& item : items_) {
        if (goes(item) != is_going) continue;
        os::TreeEntry& entry = item.entry;
        if (entry.names > 1 && !counted.insert(entry.inode).second) entry.size = {};
        const bool lives_on =
            is_going && entry.names > 1 && names_that_go[entry.inode] < entry.names;
        survey_.room[lives_on ? Use::kLinked : item.use] += entry.size;
        if (lives_on) entry.size = {};
      }
    }
  }

  void list_removals() {
    for (const auto& [top, task, use] : folders_) {
      Removal removal{items_[top].entry.path, items_[top].entry.inode, task, use};
      for (size_t place = top + 1; place < items_[top].end; ++place) {
        if (goes(items_[place])) removal.entries.push_back(items_[place].entry);
      }
      const auto is_folder = [](const auto& entry) { return entry.type == EntryType::kFolder; };
      if (!std::ranges::all_of(removal.entries, is_folder)) {
        survey_.removals.push_back(std::move(removal));
      } else if (!removal.entries.empty()) {  // Not worth calling the task cleaned.
        survey_.room[use] -= removal.size();
        survey_.room[Use::kRecord] += removal.size();
      }
    }
    std::ranges::sort(survey_.removals, {}, [](const Removal& removal) {
      return std::tie(removal.use, removal.task, removal.folder);
    });
  }

  RunView& view_;
  const TaskGraph& graph_;
  const SurveyRules& rules_;
  std::string run_dir_;

  std::deque<Item> items_;
  std::unordered_map<std::string_view, size_t> places_;  // By the paths in items_.
  std::vector<Folder> folders_;
  std::set<std::pair<std::string, std::string>> searched_;
  std::unordered_set<std::string> kept_whole_;
  std::vector<size_t> links_;  // Those that stay, and whose targets are yet to be kept.
  Survey survey_;
};

}  // namespace

Bytes Removal::size() const {
  Bytes sum;
  for (const os::TreeEntry& entry : entries) sum += entry.size;
  return sum;
}

std::set<std::string> Removal::names() const {
  std::set<std::string> names;
  for (const os::TreeEntry& entry : entries) {
    const size_t start = folder.size() + 1;
    names.insert(entry.path.substr(start, entry.path.find('/', start) - start));
  }
  return names;
}

Survey survey_run(RunView& view, const TaskGraph& graph, const SurveyRules& rules) {
  return Surveyor(view, graph, rules).survey();
}

void narrow_to(std::vector<Removal>& removals, const std::vector<Removal>& agreed) {
  std::unordered_map<std::string_view, const os::TreeEntry*> known;
  for (const Removal& removal : agreed) {
    for (const os::TreeEntry& entry : removal.entries) known[entry.path] = &entry;
  }
  for (Removal& removal : removals) {
    std::erase_if(removal.entries, [&](const os::TreeEntry& entry) {
      const auto found = known.find(entry.path);
      return found == known.end() || found->second->inode != entry.inode ||
             found->second->modified_ns != entry.modified_ns;
    });
  }
  std::erase_if(removals, [](const Removal& removal) { return removal.entries.empty(); });
}

}  // namespace muster
