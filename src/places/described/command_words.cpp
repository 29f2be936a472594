#include "places/described/command_words.h"

#include <algorithm>

#include <fmt/core.h>

#include "base/mistake.h"
#include "base/strings.h"

namespace muster::described {
namespace {

constexpr std::string_view kNoBreakSpace = "\u00a0";  // As in a command copied from a site's page.

class ValueScope : public python::Scope {
 public:
  explicit ValueScope(const Values& values) : values_(values) {}

  std::optional<python::Value> find(std::string_view name) const override {
    const auto found = values_.find(name);
    return found != values_.end() ? std::optional(found->second) : std::nullopt;
  }

 private:
  const Values& values_;
};

std::vector<std::string> split_outside_holes(const std::string& text) {
  std::vector<std::string> words(1);
  const python::Template whole = python::Template::parse(text);
  for (const python::Template::Part& part : whole.parts()) {
    if (part.expression) {
      words.back() += part.text;
      continue;
    }
    for (const char c : replace_all(part.text, kNoBreakSpace, " ")) {
      if (is_one_of(c, "'\"")) {
        throw Error("no shell reads this command, so quotes would reach the program",
                    "write it as a list, with an item for each word: [qsub, -l, 'a b']");
      }
      if (is_space(c)) {
        words.emplace_back();
      } else {
        words.back() += c;
      }
    }
  }
  std::erase(words, "");
  for (const std::string& word : words) {
    if (word != "|" && word != "<" && word != ">" && word != "&&" && word != ";") continue;
    throw Error(fmt::format("no shell reads this command, so '{}' would reach the program", word),
                "write [sh, -c, 'COMMAND'], or 'script: stdin' to submit through standard input");
  }
  return words;
}

python::Template checked_word(const std::string& text, const Values& sample) {
  python::Template word = python::Template::parse(text);
  for (const python::Reference& reference : word.references()) {
    if (sample.contains(reference.name)) continue;
    std::vector<std::string> names;
    for (const auto& [name, value] : sample) names.push_back(name);
    throw Error(fmt::format("'{}' is not known here", reference.name),
                suggest(reference.name, names));
  }
  word.render(ValueScope(sample));
  return word;
}

}  // namespace

CommandWords::CommandWords(const yaml::Node& node, const Values& sample) {
  const auto add = [&](const std::string& text, const SourceSpan& span) {
    words_.push_back(located_at(span, [&] { return checked_word(text, sample); }));
  };
  const auto require_text = [](const yaml::Node& text) {
    if (text.is_scalar()) return;
    throw Mistake(text.span, "a command is a text, or a list of words",
                  "for example: qsub -N {{name}}");
  };
  if (node.is_list()) {
    for (const yaml::Node& item : node.items) {
      require_text(item);
      add(item.text, item.span);
    }
    return;
  }
  require_text(node);
  for (const auto& word : located_at(node.span, [&] { return split_outside_holes(node.text); }))
    add(word, node.span);
}

bool CommandWords::uses(std::string_view name) const {
  return std::ranges::any_of(words_, [&](const python::Template& word) {
    return std::ranges::count(word.references(), name, &python::Reference::name) > 0;
  });
}

std::vector<std::string> CommandWords::with(const Values& values) const {
  std::vector<std::string> argv;
  for (const python::Template& word : words_) {
    std::string text = word.render(ValueScope(values));
    if (!text.empty() || word.is_constant()) argv.push_back(std::move(text));
  }
  return argv;
}

}  // namespace muster::described
