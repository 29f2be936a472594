// In these scripts '§' stands for a value, and `show` prints each of its arguments in <>.
#include "text/shell.h"

#include <unistd.h>

#include <cstdio>
#include <filesystem>
#include <fstream>
#include <random>

#include <fmt/core.h>
#include <gmock/gmock.h>

#include "base/errors.h"
#include "base/strings.h"

namespace muster {
namespace {

using namespace std::string_literals;
using testing::HasSubstr;
using Strings = std::vector<std::string>;

constexpr std::string_view kMark = "§";

std::string compose(std::string_view script, const ShellPiece& piece) {
  std::vector<ShellPiece> pieces;
  for (size_t at = 0; (at = script.find(kMark)) != std::string_view::npos;) {
    pieces.push_back({.text = std::string(script.substr(0, at))});
    pieces.push_back(piece);
    script.remove_prefix(at + kMark.size());
  }
  pieces.push_back({.text = std::string(script)});
  return compose_shell(pieces);
}

ShellPiece value(std::string text) { return {ShellPiece::Kind::kValue, std::move(text)}; }
ShellPiece list(Strings items) { return {ShellPiece::Kind::kList, "", std::move(items)}; }

std::string refusal(std::string_view script, const ShellPiece& piece) {
  try {
    return "accepted: " + compose(script, piece);
  } catch (const TextError& error) {
    return fmt::format("refused at {}: {}; {}", error.offset(), error.what(), error.hint());
  }
}

// What bash prints, errors included, when it runs `script` in an empty folder.
std::string bash(const std::string& script) {
  std::string folder = testing::TempDir() + "muster-shell-XXXXXX";
  if (mkdtemp(folder.data()) == nullptr) return "no folder to run in";
  std::ofstream(folder + "/.script") << "show() { printf '<%s>' \"$@\"; }; V=v\n" << script;
  FILE* pipe = popen(fmt::format("cd '{}' && bash .script 2>&1 </dev/null", folder).c_str(), "r");
  std::string output;
  for (int c = 0; (c = fgetc(pipe)) != EOF;) output += static_cast<char>(c);
  pclose(pipe);
  std::filesystem::remove_all(folder);
  return output;
}

struct Context {
  std::string script;
  std::string output;
};

const std::vector<Context> kContexts{
    {"show § a§b §§", "<§><a§b><§§>"},
    {R"(show $V§ $§ \§ $V\§ $#§)", "<v§><$§><§><v§><0§>"},
    {"show $V\\\n§ \\\n §", "<v§><§>"},
    {R"(A=§ B=x:§:y; show "$A" "$B" --x=§ ~§ a#§)", "<§><x:§:y><--x=§><~§><a#§>"},
    {R"(A=(§ [3]=§); show "${A[@]}")", "<§><§>"},
    {"show §>out; cat out", "<§>"},
    {"show {a,§} x{§}", "<a><§><x{§}>"},
    {"[[ § == § && x§ =~ ^x§$ && xx§ != § ]] && show same", "<same>"},
    {"case § in x§) show no;; §) show §;; esac", "<§>"},
    {R"(show '§' 'a\§"')", R"(<§><a\§">)"},
    {R"(show "§" "'$§" "$V§x" "\§" "\\§" "\"§" "${V}§")", R"(<§><'$§><v§x><\§><\§><"§><v§>)"},
    {R"(show $'§' $'\'§\t' $'\x9§' $'\§')", "<§><'§\t><\t§><\\§>"},
    {R"-(show "$(show § "$(show '§' "§")")§")-", "<<§><<§><§>>§>"},
    {R"-(show "$( (case x in x) show §;; (y) ;; esac); show §)§")-", "<<§><§>§>"},
    {"show \"$(show a # it's ) §\n)§\"", "<<a>§>"},
    {"cat <(show §)", "<§>"},
    {R"(A=`show § "§" '§'`; show "$A")", "<<§><§><§>>"},
    {R"(show "`show § \"§\" \"\`show §\`\"`")", "<<§><§><<§>>>"},
    {"show a # it's §\nshow §", "<a><§>"},
    {R"-(show $((1 << 2))§ "${U:-"}"}§" "${U:-$(show §)}")-", "<4§><}§><<§>>"},
    {"cat <<<§; cat <<< \"§\"", "§\n§\n"},
    {"cat <<EOF\n§\n'$V§' \"$§\" \\§ a\\\nb\nEOF\nshow §", "§\n'v§' \"$§\" \\§ ab\n<§>"},
    {"cat <<'EOF'\n§\n$V\\§\\\nEOF\nshow §", "§\n$V\\§\\\n<§>"},
    {"cat <<-EOF\n\t§\n\t\tE§\n\tEOF", "§\nE§\n"},
    {"cat <<-\\A; cat << B; cat <<\"C D\"; show §\n\t§\nA\nit's\nB\n§\nC D", "§\nit's\n§\n<§>"},
    {"cat <<EOF\n$(show § \"§\") `show §`\nEOF", "<§><§> <§>\n"},
    {"show \"$(cat <<EOF\n§.\nEOF\n)\"", "<§.>"},
    {"show \"$(cat <<'EOF'\n§.\nEOF\n)\"", "<§.>"},
};

// One run of bash for each context, with all of the values.
void expect_to_arrive(const Strings& values) {
  for (const Context& context : kContexts) {
    std::string script;
    for (const std::string& text : values) {
      script += compose(context.script, value(text)) + "\nprintf '\\0'\n";
    }
    const std::string output = bash(script);
    const std::vector<std::string_view> outputs = split(output, '\0');
    for (size_t i = 0; i < values.size(); ++i) {
      if (i < outputs.size() && outputs[i] == replace_all(context.output, kMark, values[i]))
        continue;
      ADD_FAILURE() << "value: " << testing::PrintToString(values[i]) << "\nscript:\n"
                    << compose(context.script, value(values[i])) << "\noutput:\n"
                    << outputs[std::min(i, outputs.size() - 1)];
      break;
    }
  }
}

TEST(Shell, AValueArrivesByteForByteInEveryContext) {
  expect_to_arrive(
      {"",   "plain",    "a b",  " ",   "it's", "\"",      "$(echo x)", "`echo x`", "$V",
       "\\", "a\\\nb",   "a\nb", "\n",  "!",    "中文",    "*",         "~",        "root",
       "2",  "a,b",      "1..3", "a=b", "esac", "-f",      "#",         "EOF",      "x\nEOF\ny",
       "OF", "\ta\n\tb", "EOF)", "a\r", "\xFF", ";show x", "}",         ")",        "A"});
}

TEST(Shell, RandomValuesArriveInEveryContext) {
  const Strings parts{"'", "\"", "\\", "$", "`", "\n", "\t", " ", "(",  ")",
                      "{", "}",  "[",  "]", "#", "!",  "~",  "=", ",",  ".",
                      "*", "&",  ";",  "<", "-", "+",  "1",  "V", "中", "EOF"};
  std::mt19937 random(1);
  Strings values(60);
  for (std::string& text : values) {
    for (size_t count = 1 + random() % 7; count > 0; --count)
      text += parts[random() % parts.size()];
  }
  expect_to_arrive(values);
}

TEST(Shell, PlainWordsStayUnquoted) {
  EXPECT_EQ(compose("§ --lr=§ ~/§/x \"§\" >§", value("a-1.5/b")),
            "a-1.5/b --lr=a-1.5/b ~/a-1.5/b/x \"a-1.5/b\" >a-1.5/b");
  EXPECT_EQ(shell_quote("--lr=1e-3"), "--lr=1e-3");
  EXPECT_EQ(shell_quote("it's"), R"('it'\''s')");
  EXPECT_EQ(shell_quote(""), "''");
}

TEST(Shell, AValueAsCommandNameIsNeverSyntax) {
  EXPECT_EQ(bash(compose("§ x", value("show"))), "<x>");
  for (const std::string text : {"if", "A=1", "A+=1", "show x", "{", "!"}) {
    EXPECT_THAT(bash(compose("§ show y", value(text))), HasSubstr(text + ": command not found"));
    EXPECT_THAT(bash(shell_quote(text) + " show y"), HasSubstr(text + ": command not found"));
  }
}

TEST(Shell, ABareListGivesOneArgumentForEachItem) {
  EXPECT_EQ(bash(compose("show §; show §>out; cat out", list({"a b", "", "2"}))),
            "<a b><><2><a b><><2>");
  EXPECT_EQ(bash(compose("show a § b # §", list({}))), "<a><b>");
}

TEST(Shell, AListAnywhereElseSuggestsJoin) {
  for (const char* script :
       {"show x§", "show §x", "show \"§\"", "show '§'", "A=§", "show > §", "cat <<E\n§\nE"}) {
    EXPECT_THAT(refusal(script, list({"a"})), HasSubstr("join")) << script;
  }
}

TEST(Shell, NumbersAndPlainWordsWorkWhereBashEvaluates) {
  EXPECT_EQ(bash(compose("show $((1 + §)) $[§] {1..§} ${U:-§}; A[§]=x; show ${A[§]}; "
                         "((§ == 2)) && [[ § -eq 2 ]] && show ${V:0:§} >&§",
                         value("2"))),
            "<3><2><1><2><2><x><v>");
  EXPECT_EQ(bash(compose("n=1; show $((n-§))", value("-010"))), "<11>");
  EXPECT_EQ(bash(compose("F=a.pt; show ${F%§} \"${U:-/x/§}\"", value(".pt"))), "<a></x/.pt>");
  EXPECT_EQ(bash(compose("show ${§}", value("V"))), "<v>");
}

TEST(Shell, RefusesWhatCannotBeMadeSafeAndNamesThePiece) {
  ShellPiece piece = value("a[$(echo x)]");
  piece.offset = 7;
  for (const char* script : {"show $((§))",
                             "(( \"§\" ))",
                             "for ((i = 0; i < §; i++)); do :; done",
                             "show $[§]",
                             "show ${U:-§}",
                             "show \"${V/§/x}\"",
                             "show ${§}",
                             "show ${V:§}",
                             "A[§]=1",
                             "A=([§]=1)",
                             "[[ § -eq 1 ]]",
                             "[[ 1 -lt \"§\" ]]",
                             "[[ -v § ]]",
                             "show >&§",
                             "cat <<§",
                             "cat <<E\n§\n E",
                             "cat <<E\n$((§))\nE",
                             "show $(cat <<E)\n§\nE",
                             "show \"§",
                             "show '§",
                             "show $(§"}) {
    EXPECT_THAT(refusal(script, piece), HasSubstr("refused at 7"));
  }
  EXPECT_THAT(refusal("show ${V:§}", value("-1")), HasSubstr("refused"));
  EXPECT_THAT(refusal("cat <<'E'\n§\nE", value("\x01")), HasSubstr("0x01"));
  EXPECT_THAT(refusal("show §", value("a\0b"s)), HasSubstr("NUL"));
  EXPECT_THAT(refusal(replace_all(std::string(100'000, '('), "(", "$( ") + "§", piece),
              HasSubstr("too deeply"));
}

}  // namespace
}  // namespace muster
