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

std::string tabular(const Sheet& sheet) {
  std::string alignment;
  std::vector<std::string> cells;
  for (const Sheet::Column& column : sheet.columns) {
    alignment += column.is_number ? 'r' : 'l';
    cells.push_back(latex_escaped(printable(column.heading)));
  }
  std::string text =
      sheet.title.empty() ? "" : fmt::format("% {}\n", latex_escaped(printable(sheet.title)));
  text += fmt::format("\\begin{{tabular}}{{{}}}\n\\toprule\n{} \\\\\n\\midrule\n", alignment,
                      join(cells, " & "));
  for (const std::vector<Cell>& row : sheet.rows) {
    for (size_t i = 0; i < row.size(); ++i) {
      cells[i] = latex_escaped(row[i].text, sheet.columns[i].is_number);
      if (row[i].ink == Ink::kBold) cells[i] = fmt::format("\\textbf{{{}}}", cells[i]);
    }
    text += join(cells, " & ") + " \\\\\n";
  }
  return text + "\\bottomrule\n\\end{tabular}\n";
}

}  // namespace

std::string latex_text(const std::vector<Sheet>& sheets) {
  std::vector<std::string> parts;
  parts.reserve(sheets.size());
  for (const Sheet& sheet : sheets) parts.push_back(tabular(sheet));
  return fmt::format("{}{}{}", kOpening, join(parts, "\n\\bigskip\n"), kClosing);
}

}  // namespace muster
