#include "formats/jube/run/staging.h"

#include <fcntl.h>
#include <sys/stat.h>

#include <array>
#include <filesystem>

#include "base/strings.h"
#include "formats/jube/replacement.h"
#include "formats/jube/run/layout.h"
#include "os/file.h"
#include "os/folder_entries.h"
#include "os/glob.h"
#include "os/path.h"

namespace muster::jube {
namespace {

bool is_taken(const std::string& path) { return os::exists(path) || os::is_symlink(path); }

// Links inside a folder stay links. Times are kept, so that `make` finds nothing new to do.
void copy_tree(const std::string& from, const std::string& to) {
  struct stat status {};
  if (::stat(from.c_str(), &status) != 0) os::throw_errno("read", from);
  if (S_ISDIR(status.st_mode)) {
    os::make_folders(to);
    for (const std::string& name : os::list_whole_folder(from)) {
      const std::string inner = os::join_path(from, name);
      if (const auto target = os::link_target(inner)) {
        make_link(*target, os::join_path(to, name));
      } else {
        copy_tree(inner, os::join_path(to, name));
      }
    }
    ::chmod(to.c_str(), (status.st_mode & 0777) | S_IRWXU);
  } else {
    os::copy_file(from, to);
  }
  const std::array times = {status.st_atim, status.st_mtim};
  ::utimensat(AT_FDCWD, to.c_str(), times.data(), 0);
}

class Stager {
 public:
  Stager(const Context& context, const Workpackage& workpackage)
      : context_(context),
        workpackage_(workpackage),
        scope_(context, workpackage),
        work_dir_(work_dir_of(context, workpackage)) {}

  // A `work_dir` that the user has chosen gets no links.
  void make_work_dir(const std::vector<Workpackage>& parents) const {
    const StepDefinition& step = context_.benchmark.steps[workpackage_.step];
    const std::string shared = step.shared.empty() ? "" : shared_dir_of(context_, workpackage_);
    os::make_folders(work_dir_);
    if (!shared.empty()) os::make_folders(shared);
    if (!workpackage_.other_work_dir.empty()) return;
    for (const Workpackage& parent : parents) {
      make_link(os::relative_path(work_dir_of(context_, parent), work_dir_),
                os::join_path(work_dir_, context_.benchmark.steps[parent.step].name));
    }
    if (shared.empty()) return;
    make_link(os::relative_path(shared, work_dir_),
              os::join_path(work_dir_, scope_.fill_in(step.shared)));
  }

  void fetch(const FileEntry& entry, Shell& shell) const {
    if (!scope_.is_active(entry.operation.active)) return;
    if (entry.kind == FileEntry::Kind::kPrepare) {
      return shell.run(ShellCommand::of(entry.operation, scope_, work_dir_), true);
    }
    const std::string source_dir = path_of(entry.source_dir);
    const std::string path =
        source_dir.empty() ? path_of(entry.path) : os::join_path(source_dir, path_of(entry.path));
    const std::string base =
        entry.is_internal ? work_dir_ : os::normal_path(os::join_path(context_.home, entry.base));
    std::vector<std::string> matches =
        os::has_wildcards(path) ? os::glob(base, path) : std::vector<std::string>();
    if (matches.empty() && is_taken(os::join_path(base, path))) matches.push_back(path);
    if (matches.empty()) {
      throw Error(fmt::format("there is no '{}' to {}", os::join_path(base, path),
                              entry.kind == FileEntry::Kind::kCopy ? "copy" : "link"));
    }
    for (const std::string& match : matches) {
      const bool is_renamed = !entry.name.empty() && matches.size() == 1;
      const std::string name =
          is_renamed ? path_of(entry.name) : std::string(os::name_of(os::normal_path(match)));
      const std::string target =
          os::normal_path(os::join_path(os::join_path(work_dir_, path_of(entry.target_dir)), name));
      if (is_taken(target)) continue;
      os::make_folders(os::parent_of(target));
      if (entry.kind == FileEntry::Kind::kCopy) {
        copy(os::join_path(base, match), target);
      } else if (match.starts_with('/')) {
        make_link(match, target);
      } else {
        make_link(os::relative_path(os::normal_path(os::join_path(base, match)),
                                    os::real_path(os::parent_of(target))),
                  target);
      }
    }
  }

  // A file is often its own input, so it is replaced only once its draft is known to be whole.
  void write_draft(const SubstituteSet& set, const SubstituteSet::File& file) const {
    const std::string in = os::join_path(work_dir_, path_of(file.in));
    const std::string out = os::join_path(work_dir_, path_of(file.out));
    auto text = os::read_file(in);
    if (!text) os::throw_errno("substitute in", in);
    for (const SubstituteSet::Rule& rule : set.rules) {
      const std::string source = scope_.fill_in(rule.source);
      const std::string dest = scope_.fill_in(rule.dest);
      if (source.empty()) continue;
      *text = rule.is_regex ? replace_matches(*text, source, dest)
                            : replace_all(std::move(*text), source, dest);
    }
    os::make_folders(os::parent_of(out));
    os::remove_file(draft_of(out));
    os::write_file(draft_of(out), file.appends ? os::read_file(out).value_or("") + *text : *text);
    if (struct stat status{}; ::stat(in.c_str(), &status) == 0)
      ::chmod(draft_of(out).c_str(), status.st_mode & 0777);
  }

  void accept_draft(const SubstituteSet::File& file) const {
    const std::string out = os::join_path(work_dir_, path_of(file.out));
    if (os::exists(draft_of(out))) os::rename_path(draft_of(out), out);
  }

 private:
  std::string path_of(const std::string& text) const { return expand_path(scope_.fill_in(text)); }

  std::string draft_of(const std::string& path) const {
    return fmt::format("{}/.draft-{}-{}", os::parent_of(path), context_.id(), workpackage_.id);
  }

  void copy(const std::string& from, const std::string& to) const {
    if (os::path_inside(os::real_path(to), os::real_path(from))) {
      throw Error(fmt::format("'{}' cannot be copied into itself", from));
    }
    std::filesystem::remove_all(draft_of(to));
    copy_tree(from, draft_of(to));
    os::rename_path(draft_of(to), to);
  }

  const Context& context_;
  const Workpackage& workpackage_;
  Scope scope_;
  std::string work_dir_;
};

}  // namespace

std::vector<std::function<void()>> staging_actions(const Context& context,
                                                   const Workpackage& workpackage,
                                                   const std::vector<Workpackage>& parents,
                                                   Shell& shell) {
  const auto stager = std::make_shared<Stager>(context, workpackage);
  std::vector<std::function<void()>> actions = {
      [stager, &parents] { stager->make_work_dir(parents); }};
  for (const std::string& use : workpackage.uses) {
    const FileSet* set = find_named(context.benchmark.file_sets, use);
    if (set == nullptr) continue;
    for (const FileEntry& entry : set->entries) {
      actions.emplace_back([stager, &entry, &shell] { stager->fetch(entry, shell); });
    }
  }
  for (const std::string& use : workpackage.uses) {
    const SubstituteSet* set = find_named(context.benchmark.substitute_sets, use);
    if (set == nullptr) continue;
    for (const SubstituteSet::File& file : set->files) {
      actions.emplace_back([stager, set, &file] { stager->write_draft(*set, file); });
      actions.emplace_back([stager, &file] { stager->accept_draft(file); });
    }
  }
  return actions;
}

}  // namespace muster::jube
