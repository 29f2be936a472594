#include <algorithm>
#include <map>

#include <fmt/core.h>

#include "base/strings.h"
#include "base/unicode.h"
#include "view/text/sheet.h"

namespace muster {
namespace {

// \section is defined by a document's class, so without it the file is being compiled alone.
constexpr std::string_view kOpening =
    "% Needs \\usepackage{booktabs}. The next line and the last act only if this is compiled "
    "alone.\n"
    R"(\ifdefined\section\else\documentclass{article}\usepackage{booktabs})"
    R"(\def\musterend{\end{document}}\begin{document}\fi)"
    "\n";
constexpr std::string_view kClosing = "\\csname musterend\\endcsname\n";

// LaTeX for special characters, in forms that need no package and no other font encoding.
const std::map<char32_t, std::string_view>& spellings() {
  static const std::map<char32_t, std::string_view> all = {
      {'#', "\\#"},        {'$', "\\$"},         {'%', "\\%"},          {'&', "\\&"},
      {'_', "\\_"},        {'{', "\\{"},         {'}', "\\}"},          {'[', "{[}"},
      {'*', "{*}"},        {'(', "{(}"},         {'`', "{}`"},          {'"', "\\texttt{\\char34}"},
      {'<', "$<$"},        {'>', "$>$"},         {'|', "$|$"},          {'\\', "$\\backslash$"},
      {'^', "\\^{}"},      {'~', "$\\sim$"},     {U'±', "$\\pm$"},      {U'×', "$\\times$"},
      {U'·', "$\\cdot$"},  {U'°', "$^\\circ$"},  {U'²', "$^2$"},        {U'³', "$^3$"},
      {U'µ', "$\\mu$"},    {U'−', "$-$"},        {U'–', "--"},          {U'—', "---"},
      {U'≤', "$\\leq$"},   {U'≥', "$\\geq$"},    {U'α', "$\\alpha$"},   {U'β', "$\\beta$"},
      {U'γ', "$\\gamma$"}, {U'δ', "$\\delta$"},  {U'ε', "$\\epsilon$"}, {U'η', "$\\eta$"},
      {U'θ', "$\\theta$"}, {U'λ', "$\\lambda$"}, {U'μ', "$\\mu$"},      {U'π', "$\\pi$"},
      {U'ρ', "$\\rho$"},   {U'σ', "$\\sigma$"},  {U'τ', "$\\tau$"},     {U'φ', "$\\phi$"},
      {U'ω', "$\\omega$"}, {U'Δ', "$\\Delta$"},  {U'Ω', "$\\Omega$"}};
  return all;
}

// The letters with accents that LaTeX reads from UTF-8 by itself.
bool is_known_letter(char32_t character) {
  constexpr std::u32string_view kUnknown = U"ÐÞðþ÷";
  constexpr std::u32string_view kOthers = U"ĆćČčĚěĞğİıŁłŃńŐőŒœŘřŚśŞşŠšŰűŹźŻżŽž";
  return character >= U'À' && character <= U'ÿ' ? kUnknown.find(character) == kUnknown.npos
                                                : kOthers.find(character) != kOthers.npos;
}

std::string latex_escaped(std::string_view text, bool is_number = false) {
  std::string out;
  while (!text.empty()) {
    const char32_t character = take_character(text).value_or(0xfffd);
    if (const auto found = spellings().find(character); found != spellings().end()) {
      out += found->second;
    } else if (character == '-') {
      const bool is_sign = is_number && !text.empty() && !out.ends_with('e');
      out += is_sign ? "$-$" : text.starts_with('-') ? "-{}" : "-";
    } else if (character < 0x7f || is_known_letter(character)) {
      append_utf8(out, character);
    } else {
      out += fmt::format("\\texttt{{U+{:04X}}}", static_cast<uint32_t>(character));
    }
  }
  return out;
}

// The row of headings that span columns, with a rule under each.
std::string group_headings(const std::vector<Sheet::Column>& columns) {
  std::vector<std::string> cells;
  std::string rules;
  for (size_t first = 0, end = 0; first < columns.size(); first = end) {
    const std::string& group = columns[first].group;
    end = first + 1;
    cells.emplace_back();
    if (group.empty()) continue;
    while (end < columns.size() && columns[end].group == group) ++end;
    cells.back() =
        fmt::format("\\multicolumn{{{}}}{{c}}{{{}}}", end - first, latex_escaped(printable(group)));
    rules += fmt::format("\\cmidrule(lr){{{}-{}}}", first + 1, end);
  }
  return rules.empty() ? "" : fmt::format("{} \\\\\n{}\n", join(cells, " & "), rules);
}

class Footnotes {
 public:
  // The mark takes no room, so that numbers still line up.
  std::string mark_for(const std::string& remark) {
    const size_t place = std::ranges::find(remarks_, remark) - remarks_.begin();
    if (place == remarks_.size()) remarks_.push_back(remark);
    return fmt::format("\\rlap{{{}}}", superscript(place));
  }

  std::vector<std::string> lines() const {
    std::vector<std::string> all;
    all.reserve(remarks_.size());
    for (size_t i = 0; i < remarks_.size(); ++i)
      all.push_back(fmt::format("{} {}", superscript(i), latex_escaped(remarks_[i])));
    return all;
  }

 private:
  static std::string superscript(size_t place) {
    return fmt::format("\\textsuperscript{{{}}}",
                       std::string(place / 26 + 1, static_cast<char>('a' + place % 26)));
  }

  std::vector<std::string> remarks_;
};

std::string latex_cell(const Cell& cell, const Sheet::Column& column, size_t row,
                       Footnotes& footnotes) {
  const Sheet::Suffix suffix = column.suffixes.empty() ? Sheet::Suffix() : column.suffixes[row];
  const auto after_number = [](const Sheet::Suffix& one) {
    return latex_escaped(" ± " + one.spread);
  };
  std::string text = latex_escaped(cell.text, column.is_number);
  if (!suffix.spread.empty()) text += after_number(suffix);
  if (cell.ink == Ink::kBold) text = fmt::format("\\textbf{{{}}}", text);
  if (!suffix.remark.empty()) text += footnotes.mark_for(suffix.remark);
  const auto other = std::ranges::find_if(
      column.suffixes, [](const Sheet::Suffix& one) { return !one.spread.empty(); });
  if (suffix.spread.empty() && other != column.suffixes.end())
    text += fmt::format("\\phantom{{{}}}", after_number(*other));
  return text;
}

std::string tabular(const Sheet& sheet) {
  std::string alignment;
  std::vector<std::string> cells;
  for (const Sheet::Column& column : sheet.columns) {
    alignment += column.is_number ? 'r' : 'l';
    cells.push_back(latex_escaped(printable(column.heading)));
  }
  std::string text;
  for (const std::string& comment : {sheet.title, sheet.legend}) {
    if (!comment.empty()) text += fmt::format("% {}\n", latex_escaped(printable(comment)));
  }
  text += fmt::format("\\begin{{tabular}}{{{}}}\n\\toprule\n{}{} \\\\\n\\midrule\n", alignment,
                      group_headings(sheet.columns), join(cells, " & "));
  Footnotes footnotes;
  for (size_t row = 0; row < sheet.row_count(); ++row) {
    const std::vector<Cell> own = sheet.row(row);
    for (size_t i = 0; i < cells.size(); ++i)
      cells[i] = latex_cell(own[i], sheet.columns[i], row, footnotes);
    text += join(cells, " & ") + " \\\\\n";
  }
  text += "\\bottomrule\n";
  std::vector<std::string> below = footnotes.lines();
  if (!sheet.note.empty()) below.push_back(latex_escaped(printable(sheet.note)));
  for (const std::string& line : below)
    text += fmt::format("\\multicolumn{{{}}}{{l}}{{\\footnotesize {}}} \\\\\n", cells.size(), line);
  return text + "\\end{tabular}\n";
}

}  // namespace

std::string latex_text(const std::vector<Sheet>& sheets) {
  std::vector<std::string> parts;
  parts.reserve(sheets.size());
  for (const Sheet& sheet : sheets) parts.push_back(tabular(sheet));
  return fmt::format("{}{}{}", kOpening, join(parts, "\n\\bigskip\n"), kClosing);
}

}  // namespace muster
