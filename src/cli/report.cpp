#include <malloc.h>

#include "base/strings.h"
#include "cli/commands.h"
#include "cli/run_content.h"
#include "os/path.h"
#include "view/text/output.h"

namespace muster::cli {
namespace {

void write_figures(const page::Page& page, const std::string& folder) {
  os::make_folders(folder);
  for (const auto& [name, svg] : page.files())
    check_output_file(os::join_path(folder, name), OutputKind::kChart);
  for (const auto& [name, svg] : page.files())
    write_output_file(os::join_path(folder, name), svg, OutputKind::kChart);
  print_message(fmt::format("{} in {}\n",
                            count_of(std::ssize(page.files()), "chart is", "charts are"), folder));
}

std::string overlay_of(const std::string& run, const ResultFlags& flags) {
  const auto view = open_view(find_run(run));
  ResultLoader loader;
  page::RunContent content = content_of(*view, {}, flags.over(view->run()).as_defaults(), loader);
  content.name = run;
  return page::overlay_data(content);
}

}  // namespace

page::Page report_on(RunView& view, const RunView::Query& query, const ResultOptions& options) {
  ResultLoader loader;
  return page::run_page(content_of(view, query, options, loader));
}

Exit report_command(const Words& words) {
  Arguments arguments(
      "report", kTargetUsage,
      std::string(
          "Writes one HTML file with a run's outcome, charts, tables, timeline and provenance.") +
          kTargetHelp);
  std::optional<std::string> path;
  std::optional<std::string> figures;
  Words others;
  bool all = false;
  ResultFlags flags;
  arguments.option("-o,--output", "FILE", path,
                   "The page (default: report.html in the run's folder)");
  arguments.option("--figures", "FOLDER", figures, "Also save every chart there, as SVG");
  flags.add_to(arguments, {"columns", "sort", "group-by", "derive", "unit", "goal"});
  arguments.flag("-a,--all", all, "Also tasks that are no longer in the campaign");
  flags.add_for_charts_to(arguments);
  arguments.repeated("--over", "RUN", others, "Lay the curves over those of this run");
  const Target target = parse_target(arguments, words);
  const std::string file = path.value_or(os::join_path(target.folder.path(), "report.html"));
  check_output_file(file);

  ::mallopt(M_MMAP_THRESHOLD, 256 << 10);  // Else large blocks are kept after they are freed.
  const auto view = open_view(target.folder);
  ResultLoader loader;
  page::RunContent content = content_of(*view, {.selection = target.selection, .with_removed = all},
                                        flags.over(view->run()), loader);
  for (const std::string& other : others) content.overlays.push_back(overlay_of(other, flags));
  const page::Page page = page::run_page(std::move(content));
  ::malloc_trim(0);  // The run's rows are gone, and the page's text needs the room.
  if (figures) write_figures(page, *figures);
  write_page(page, file);
  return Exit::kSuccess;
}

}  // namespace muster::cli
