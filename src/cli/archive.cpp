#include <fcntl.h>

#include <algorithm>
#include <set>

#include "base/errors.h"
#include "base/strings.h"
#include "cli/commands.h"
#include "cli/formats.h"
#include "cli/results_shared.h"
#include "engine/read/run_history.h"
#include "os/call.h"
#include "os/folder_entries.h"
#include "os/glob.h"
#include "os/path.h"
#include "os/process.h"
#include "os/scratch_folder.h"
#include "probe/printed_secrets.h"
#include "probe/provenance/secrets.h"
#include "probe/task_folder.h"
#include "view/results/columns.h"
#include "view/results/formats.h"
#include "view/results/order.h"
#include "view/results/provenance_report.h"
#include "view/text/output.h"

namespace muster::cli {
namespace {

constexpr int64_t kSmallFile = 1 << 20;

// A form of `name` that is safe in the sed expression that tar is given.
std::string plain_name(std::string_view name) {
  std::string plain;
  for (const char c : name) plain += is_word_character(c) || (c == '-' && !plain.empty()) ? c : '_';
  return plain;
}

void write_into(const std::string& path, std::string_view text) {
  os::make_folders(os::parent_of(path));
  os::write_file(path, text);
}

void for_each_piece(const std::string& path, const std::function<void(const std::string&)>& visit) {
  constexpr int64_t kPiece = 1 << 20;
  if (!os::is_regular(path)) return;
  const os::Fd file = os::try_open(path, O_RDONLY);
  for (int64_t at = 0;;) {
    std::string piece = os::read_at(file.get(), at, kPiece);
    if (piece.empty()) return;
    // Whole lines, so that no secret is cut in two.
    if (const size_t end = piece.find_last_of("\r\n"); end != std::string::npos)
      piece.resize(end + 1);
    at += std::ssize(piece);
    visit(piece);
  }
}

bool holds_secrets(const std::string& path, std::string (*hide)(std::string)) {
  bool holds_any = false;
  for_each_piece(path,
                 [&](const std::string& piece) { holds_any = holds_any || hide(piece) != piece; });
  return holds_any;
}

// Puts a masked copy at `to` if `hide` finds anything in the file.
bool copy_if_it_holds_secrets(const std::string& from, const std::string& to,
                              std::string (*hide)(std::string)) {
  if (!holds_secrets(from, hide)) return false;
  write_into(to, "");
  const os::Fd copy = os::open_file(to, O_WRONLY);
  for_each_piece(from, [&](const std::string& piece) { os::write_to(copy, hide(piece), to); });
  return true;
}

void add_definition(const RunView& view, const std::string& folder) {
  const RunRecord& run = view.run();
  std::vector<std::string> paths;
  std::string root;  // The lowest folder that holds all of `paths`.
  for (const std::string& file : run.own_files) {
    paths.push_back(os::normal_path(os::join_path(view.folder().path(), file)));
    if (root.empty()) root = os::parent_of(paths.back());
    while (!os::path_inside(paths.back(), root)) root = os::parent_of(root);
  }
  for (const std::string& path : paths) {
    if (const auto text = os::read_file(path)) {
      write_into(os::join_path(folder, os::relative_path(path, root)), text_without_keys(*text));
      continue;
    }
    print_message(
        fmt::format("note: {} is gone, and is not in the archive\n", os::short_path(path)));
  }
  if (!run.own_files_digest.empty() &&
      run.own_files_digest != digest_own_files(run, view.folder().path())) {
    print_message(
        "note: the campaign has been edited since its last launch; the archive has it as it is "
        "now\n");
  }
}

void add_results(RunView& view, const std::string& folder) {
  ResultOptions options;
  options.add_defaults(view.run().results);
  ResultLoader loader;
  loader.load(view, {.with_removed = true});
  complete_columns(loader.results, options);
  put_in_order(loader.results);
  const Places columns = loader.results.column_order();
  const auto save = [&](std::string_view name, const Output::Writer& write) {
    os::write_file(os::join_path(folder, name), text_of(write));
  };
  save("results.csv", [&](Output& output) { write_csv(loader.results, columns, output); });
  save("results.json", [&](Output& output) { write_json(loader.results, columns, output); });
  save("provenance.json", [&](Output& output) {
    write_provenance({{"", read_history(view, {.with_removed = true})}}, output);
  });
  os::write_file(folder + "/report.html", mask_secrets(report_on(view, {}, options).html()));
}

// A binary log cannot be masked. W&B's file and MLflow's database also hold all the settings of a
// program, so they stay out.
std::vector<std::string> logs_in(const std::string& dir, const MetricPlan& plan) {
  using enum logs::Format;
  std::vector<std::string> paths;
  for (const auto& [pattern, where] : plan.searches) {
    for (const logs::LogFile& file : logs::LogSearch(dir, where).find().files) {
      if (!file.path.empty() && file.format != kWandb && file.format != kMlflowDatabase &&
          (file.format != kTensorBoard || !holds_secrets(file.path, mask_secrets))) {
        paths.push_back(file.path);
      }
    }
  }
  return paths;
}

std::vector<std::string> records_in(const std::string& dir, bool takes_small_files) {
  std::vector<std::string> names = takes_small_files ? os::files_under(dir) : os::list_folder(dir);
  std::erase_if(names, [&](const std::string& name) {
    if (is_task_record(os::name_of(name))) return false;
    return !takes_small_files || os::size_of(os::join_path(dir, name)) > kSmallFile;
  });
  return names;
}

// Its own folder, and those from before it was redone.
std::vector<std::string> folders_of(const TaskView& task, const RunFolder& run) {
  std::vector<std::string> dirs = {task.dir};
  const Progress& progress = task.record.progress;
  for (uint32_t serial = 1; serial + progress.attempts <= progress.serial; ++serial)
    dirs.push_back(run.earlier(task.record.folder, serial));
  return dirs;
}

// What one task has printed is then hidden in every file.
void remember_printed_secrets(RunView& view) {
  view.select({.with_removed = true}, [&](const TaskView& task) {
    for (const std::string& dir : folders_of(task, view.folder())) {
      for (const std::string& name : os::list_folder(dir)) {
        if (!is_own_log(name)) continue;
        for (const Secret& secret : printed_secrets(os::join_path(dir, name)))
          remember_secret(secret.name, secret.value);
      }
    }
  });
}

// The paths are relative to the run folder.
std::set<std::string> task_files(RunView& view, bool with_outputs) {
  const std::string& run = view.folder().path();
  const ArchiveRules& rules = format_of(view.run()).archive;
  std::set<std::string> files;
  const auto add = [&](const std::string& path) {
    const std::string normal = os::normal_path(path);
    const auto inside = os::path_inside(normal, run);
    if (inside && os::exists(normal) && !os::is_folder(normal)) files.emplace(*inside);
  };
  for (const std::string& file : rules.run_files) add(os::join_path(run, file));
  view.select({.with_removed = true}, [&](const TaskView& task) {
    for (const std::string& dir : folders_of(task, view.folder())) {
      for (const std::string& name :
           with_outputs ? os::files_under(dir) : records_in(dir, rules.takes_small_files)) {
        if (std::ranges::count(rules.left_out, os::name_of(name)) == 0)
          add(os::join_path(dir, name));
      }
      for (const MetricSpec& metric : task.kind.metrics) {
        if (!metric.file.empty() && metric.logged.empty()) add(os::join_path(dir, metric.file));
      }
      for (const std::string& log : logs_in(dir, *view.metric_plan(task.record))) add(log);
    }
  });
  return files;
}

void run_tar(std::vector<std::string> argv) {
  if (!os::find_program("tar", os::search_path(), "."))
    throw FatalError("there is no 'tar' on the PATH", "install GNU tar");
  const os::Answer answer =
      os::call({.argv = std::move(argv), .limit = Duration::max(), .shows_errors = true});
  if (!answer.is_ok() && answer.exit_code != 1)  // 1 means that a log grew while it was read.
    throw FatalError("tar could not write the archive", "see its message above");
}

}  // namespace

Exit archive_command(const Words& words) {
  Arguments arguments(
      "archive", "[RUN] [OPTIONS]",
      "Packs a run's definition, logs, results, provenance and report into one file.\n"
      "Unpacked, it is a run folder that 'results', 'report' and 'compare' can read.");
  std::optional<std::string> output;
  bool with_outputs = false;
  arguments.option("-o,--output", "FILE", output,
                   "Ends in .tar, .tar.gz, .tar.xz or .tar.zst (default: NAME.tar.gz)");
  arguments.flag("--outputs", with_outputs,
                 "Also all else in the tasks' folders, such as checkpoints");
  const Words rest = arguments.parse(words);
  const Target target = find_target({.ids = rest});
  if (!target.selection.is_everything())
    throw UsageError("an archive holds a whole run", "give one run, and no ids");

  const auto view = open_view(target.folder);
  const std::string folder_name(os::name_of(target.folder.path()));
  const std::string name =
      plain_name(format_of(view->run()).archive.names_run ? view->run().name + "-" + folder_name
                                                          : folder_name);
  const std::string path = output.value_or(name + ".tar.gz");
  const auto ends_it = [&](std::string_view suffix) { return path.ends_with(suffix); };
  if (std::ranges::none_of(
          std::initializer_list<std::string_view>{".tar", ".tar.gz", ".tgz", ".tar.bz2", ".tar.xz",
                                                  ".tar.zst"},
          ends_it)) {
    throw UsageError(fmt::format("'{}' is not the name of an archive", path),
                     "let it end in .tar.gz, .tar.xz, .tar.zst or .tar");
  }
  if (!output && os::exists(path))
    throw UsageError(fmt::format("'{}' exists", path),
                     "name it with -o to replace it, or choose another name");
  check_output_file(path, OutputKind::kArchive);

  // Beside the archive, so that the finished file can be moved into place.
  const os::ScratchFolder scratch(os::parent_of(os::real_path(path)) + "/.muster-archive-");
  const std::string contents = scratch.file("contents");
  os::make_folders(contents);
  remember_printed_secrets(*view);
  copy_bookkeeping(target.folder, RunFolder(contents));
  add_definition(*view, contents + "/definition");
  add_results(*view, contents);
  std::string list;
  for (const std::string& file : task_files(*view, with_outputs)) {
    // Masking would damage a binary file, such as a checkpoint.
    const std::string from = os::join_path(target.folder.path(), file);
    const bool is_text =
        is_task_record(os::name_of(file)) ||
        os::read_at(os::try_open(from, O_RDONLY | O_NONBLOCK).get(), 0, 4096).find('\0') ==
            std::string::npos;
    if (!is_text || !copy_if_it_holds_secrets(
                        from, os::join_path(contents, file),
                        is_task_record(os::name_of(file)) ? text_without_keys : mask_secrets))
      list += "./" + file + '\0';
  }
  os::write_file(scratch.file("list"), list);

  const std::string draft = scratch.file("draft-" + std::string(os::name_of(path)));
  run_tar({"tar", "--create", "--auto-compress", "--force-local", "--file", draft,
           "--warning=no-file-changed", fmt::format("--transform=s,^\\.,{},S", name), "--directory",
           contents, ".", "--directory", target.folder.path(), "--null", "--files-from",
           scratch.file("list")});
  os::rename_path(draft, os::real_path(path));
  print_message(
      fmt::format("the archive is in {} ({})\n", path, format_bytes({os::size_of(path)})));
  return Exit::kSuccess;
}

}  // namespace muster::cli
