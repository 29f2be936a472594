#include <fmt/core.h>

#include "base/strings.h"
#include "os/events.h"
#include "view/charts/markup.h"
#include "view/page/pages.h"

namespace muster::page {

Page runs_page(const std::vector<ListedRun>& runs, const LinkMaker& link_to) {
  Sheet sheet = run_sheet(runs, os::wall_clock());
  for (size_t i = 0; i < runs.size(); ++i) {
    for (Cell& cell : sheet.rows[i]) cell.text = escaped(cell.text);
    std::string& name = sheet.rows[i].front().text;
    name = fmt::format(R"(<a href="{}">{}</a>)", escaped(link_to(runs[i].summary.dir)), name);
  }
  Page page("Runs", count_of(std::ssize(runs), "run"));
  page.add_section("Newest first",
                   runs.empty()
                       ? paragraph("'muster run' starts one, which then appears here.", "dim")
                       : table(without_empty_columns(std::move(sheet)),
                               {.command = "muster runs", .first_html_column = 0}));
  return page;
}

}  // namespace muster::page
