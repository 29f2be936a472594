#include "view/page/page.h"

#include <algorithm>

#include <fmt/core.h>

#include "base/digest.h"
#include "base/strings.h"
#include "base/unicode.h"
#include "view/charts/markup.h"
#include "view/page/assets.h"

namespace muster::page {
namespace {

constexpr size_t kFirstRows = 20;
constexpr size_t kFirstFigures = 12;
constexpr size_t kLongCell = 70;
constexpr size_t kLongestName = 100;

std::string slug_of(std::string_view text) {
  std::string slug;
  for (const char c : to_lower(text.substr(0, kLongestName))) {
    if (is_word_character(c)) {
      slug += c;
    } else if (!slug.empty() && slug.back() != '-') {
      slug += '-';
    }
  }
  if (slug.ends_with('-')) slug.pop_back();
  return slug;
}

std::string class_attribute(std::string_view names) {
  return trim(names).empty() ? "" : fmt::format(R"( class="{}")", trim(names));
}

std::string_view class_of(Ink ink) {
  switch (ink) {
    case Ink::kBold: return " best";
    case Ink::kDim: return " dim";
    case Ink::kRed: return " bad";
    case Ink::kGreen: return " good";
    case Ink::kYellow: return " warn";
    case Ink::kPlain:
    case Ink::kCyan: break;
  }
  return "";
}

// JSON has no control characters, and its many quotes need no escape between tags.
std::string escaped_content(const std::string& json) {
  return replace_all(replace_all(json, "&", "&amp;"), "<", "&lt;");
}

std::string version_of(std::string_view content) { return fmt::format("{:x}", digest(content)); }

void add_row(const Sheet& sheet, size_t row, const TableOptions& options, std::string& html) {
  html += row < kFirstRows ? "<tr" : "<tr hidden";
  if (row < options.tasks.size()) html += fmt::format(R"( data-task="{}")", options.tasks[row]);
  html += '>';
  const std::vector<Cell> cells = sheet.row(row);
  for (size_t column = 0; column < sheet.columns.size(); ++column) {
    const Cell& cell = cells[column];
    const bool is_html = column >= options.first_html_column;
    std::string classes = sheet.columns[column].is_number ? "" : "t";
    if (!is_html && cell.text.size() > kLongCell) classes += " long";
    classes += class_of(cell.ink);
    html += fmt::format("<td{}>{}</td>", class_attribute(classes),
                        is_html ? cell.text : escaped(cell.text));
  }
  html += "</tr>\n";
}

}  // namespace

void Page::add_section(std::string_view heading, const std::string& html) {
  if (html.empty()) return;
  const std::string id = slug_of(heading);
  links_ += fmt::format(R"(<li><a href="#{}">{}</a></li>)", id, escaped(heading));
  sections_.push_back({id, "<h2>" + escaped(heading) + "</h2>\n" + html});
}

std::string Page::figure_html(const Figure& figure) {
  std::string file = slug_of(figure.title) + ".svg";
  for (int number = 2; files_.contains(file); ++number) {
    file = fmt::format("{}-{}.svg", slug_of(figure.title), number);
  }
  files_[file] = figure.svg + "\n";
  return fmt::format(
      "<figure{} data-file=\"{}\"><figcaption><span>{}</span></figcaption>{}{}</figure>\n",
      class_attribute(figure.is_wide ? "wide" : ""), file, escaped(figure.title),
      figure.is_wide ? R"(<div class="scroll" tabindex="0">)" + figure.svg + "</div>" : figure.svg,
      paragraph(figure.caption));
}

std::string Page::gallery(const Figures& figures) {
  std::string first;
  std::string rest;
  for (size_t i = 0; i < figures.size(); ++i)
    (i < kFirstFigures ? first : rest) += figure_html(figures[i]);
  const auto grid = [](const std::string& html) {
    return html.empty() ? "" : R"(<div class="gallery">)" + html + "</div>\n";
  };
  return grid(first) +
         folded(count_of(std::ssize(figures) - int64_t{kFirstFigures}, "more chart"), grid(rest));
}

std::string Page::body(const Serving* serving, const std::set<std::string>& known) const {
  const auto part = [&](std::string_view tag, std::string_view attributes, std::string_view html) {
    const std::string version = serving != nullptr ? version_of(html) : "";
    return fmt::format("<{0} {1}{2}>{3}</{0}>\n", tag, attributes,
                       version.empty() ? "" : fmt::format(R"( data-version="{}")", version),
                       known.contains(version) ? "" : html);
  };
  std::string html = fmt::format(
      "<header><h1>{}</h1>{}</header>\n<nav aria-label=\"Sections\"><ul>{}</ul></nav>\n<main>\n",
      escaped(title_), paragraph(subtitle_, "dim"), links_);
  for (const Section& section : sections_)
    html += part("section", fmt::format(R"(id="{}")", section.id), section.html);
  html += "</main>\n<footer>Written by Muster</footer>\n";
  html += part("div", R"(id="data" hidden)", escaped_content(data_));
  if (serving == nullptr) return html;
  return html + fmt::format("<div id=\"serving\" hidden data-pause=\"{}\">{}</div>\n",
                            to_seconds(serving->pause), escaped_content(serving->runs));
}

std::string Page::update(const Serving& serving, const std::set<std::string>& known) const {
  return body(&serving, known);
}

std::string Page::html(const Serving* serving) const {
  return fmt::format(R"(<!DOCTYPE html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; img-src data:; style-src 'unsafe-inline'; script-src 'unsafe-inline'{}">
<link rel="icon" href="data:,">
<title>{}</title>
<style>
{}</style>
</head>
<body>
{}<script>
{}</script>
</body>
</html>
)",
                     serving != nullptr ? "; connect-src 'self'" : "", escaped(title_), kStyle,
                     body(serving, {}), kScript);
}

std::string paragraph(std::string_view text, std::string_view css_class) {
  return text.empty() ? ""
                      : fmt::format("<p{}>{}</p>\n", class_attribute(css_class), escaped(text));
}

std::string preformatted(std::string_view text) {
  return text.empty() ? "" : fmt::format("<pre tabindex=\"0\">\n{}</pre>\n", escaped(text));
}

std::string card(std::string_view heading, std::string html, std::string_view css_class) {
  if (html.empty()) return "";
  return fmt::format("<div{}>{}", class_attribute(fmt::format("card {}", css_class)),
                     heading.empty() ? "" : "<h3>" + escaped(heading) + "</h3>") +
         std::move(html) + "</div>\n";
}

std::string folded(std::string_view summary, std::string_view html) {
  if (html.empty()) return "";
  return fmt::format("<details><summary>{}</summary>{}</details>\n", escaped(summary), html);
}

std::string side_by_side(std::string html) {
  return html.empty() ? "" : "<div class=\"cards\">" + std::move(html) + "</div>\n";
}

std::string tiles(const std::vector<Tile>& all) {
  std::string html;
  for (const Tile& tile : all) {
    html += fmt::format(
        R"(<div class="tile"><span>{}</span><b>{}<small>{}</small></b><span>{}</span></div>)",
        escaped(tile.label), escaped(tile.value), escaped(tile.spread),
        escaped(ellipsize(tile.note, 120)));
  }
  return html.empty() ? "" : R"(<div class="tiles">)" + html + "</div>\n";
}

std::string definitions(const Variables& entries) {
  std::string html;
  for (const auto& [name, value] : entries) {
    if (!value.empty())
      html += fmt::format("<dt>{}</dt><dd>{}</dd>", escaped(name), escaped(value));
  }
  return html.empty() ? "" : "<dl>" + html + "</dl>\n";
}

bool FirstRows::has_room() const { return rows.size() < kFirstRows || taken_ < bytes_; }

void FirstRows::offer(const std::function<std::vector<Cell>()>& make_row) {
  if (!has_room()) {
    ++further;
    return;
  }
  for (const Cell& cell : rows.emplace_back(make_row()))
    taken_ += cell.text.empty() ? 0 : cell.text.size() + std::string_view("<td></td>").size();
}

Sheet without_empty_columns(Sheet sheet) {
  for (auto column = std::ssize(sheet.columns); column-- > 0;) {
    if (std::ranges::any_of(sheet.rows, [&](const auto& row) { return !row[column].text.empty(); }))
      continue;
    sheet.columns.erase(sheet.columns.begin() + column);
    for (std::vector<Cell>& row : sheet.rows) row.erase(row.begin() + column);
  }
  return sheet;
}

std::string table(const Sheet& sheet, const TableOptions& options) {
  if (sheet.row_count() == 0 || sheet.columns.empty()) return "";
  std::string html =
      fmt::format(R"(<div class="scroll" tabindex="0"><table aria-label="{}"{}><thead><tr>)",
                  escaped(sheet.title), options.has_ids ? " data-ids" : "");
  for (const Sheet::Column& column : sheet.columns) {
    html += fmt::format(R"(<th scope="col"{}>{}</th>)",
                        class_attribute(column.is_number ? "" : "t"), escaped(column.heading));
  }
  html += "</tr></thead><tbody>\n";
  size_t row = 0;
  for (; row < sheet.row_count() && (row < kFirstRows || html.size() < options.bytes); ++row) {
    add_row(sheet, row, options, html);
  }
  html += "</tbody></table></div>\n";
  if (const size_t further = sheet.row_count() - row + options.further_rows; further > 0) {
    html += paragraph(
        fmt::format("{} left out to keep this page small; '{}' has them all.",
                    count_of(static_cast<int64_t>(further), "further row is", "further rows are"),
                    options.command),
        "warn");
  }
  return card(sheet.title, std::move(html));
}

}  // namespace muster::page
