#include "formats/native/command_line.h"

#include <algorithm>

#include "base/digest.h"
#include "base/strings.h"
#include "formats/native/nodes.h"
#include "formats/native/param_names.h"
#include "formats/native/read_params.h"
#include "os/path.h"

namespace muster::native {
namespace {

using yaml::map_of;
using yaml::Node;
using yaml::scalar;

// Spans into an argument, so that messages can point at it as they would into a file.
SourceSpan whole(std::string text) {
  const size_t length = text.size();
  return {std::make_shared<SourceFile>(SourceFile{"<command line>", std::move(text)}), 0, length};
}

SourceSpan part_of(const SourceSpan& span, size_t from, size_t count) {
  return {span.file, span.offset + from, count};
}

struct Assignment {
  Node name;
  std::string value;
  SourceSpan value_span;
};

Assignment read_assignment(std::string_view flag, const std::string& text,
                           std::string_view example) {
  const SourceSpan span =
      part_of(whole(fmt::format("{} {}", flag, text)), flag.size() + 1, text.size());
  const size_t equals = text.find('=');
  if (equals == std::string::npos || equals == 0) {
    throw Mistake(span, fmt::format("{} takes a name, '=' and a value", flag),
                  fmt::format("for example: {} {}", flag, example));
  }
  return {scalar(text.substr(0, equals), part_of(span, 0, equals)), text.substr(equals + 1),
          part_of(span, equals + 1, text.size() - equals - 1)};
}

// Where the value that starts at `from` ends. A quote counts only at the start of a value or inside
// brackets, and only if it is closed, so that "it's,b" is two values.
size_t value_end(std::string_view text, size_t from) {
  int depth = 0;
  for (size_t at = from; at < text.size(); ++at) {
    const char c = text[at];
    const size_t closing = c == '\'' || c == '"' ? text.find(c, at + 1) : std::string_view::npos;
    if (closing != std::string_view::npos && (at == from || depth > 0)) {
      at = closing;
    } else if (c == '[' || c == '(' || c == '{') {
      ++depth;
    } else if (c == ']' || c == ')' || c == '}') {
      depth = std::max(depth - 1, 0);
    } else if (c == ',' && depth == 0) {
      return at;
    }
  }
  return text.size();
}

Node read_value(std::string_view text, const SourceSpan& span) {
  const bool quoted = text.size() >= 2 && (text[0] == '\'' || text[0] == '"') &&
                      text.find(text[0], 1) == text.size() - 1;
  if (quoted) text = text.substr(1, text.size() - 2);
  return scalar(replace_all(std::string(text), "{{", "{{ '{{' }}"), span, quoted || text.empty());
}

bool is_form(std::string_view text) {
  if (!text.starts_with('{') || !text.ends_with('}')) return false;
  const std::string_view key = trim(text.substr(1, text.find(':') - 1));
  return std::ranges::count(param_forms(), key) > 0;
}

// A list, or a map such as {range: [0, 10]}. Nothing after a mistake.
std::optional<Node> read_values(const Assignment& assignment, Diagnostics& diagnostics) {
  const std::string& text = assignment.value;
  if (is_form(text)) return yaml::parse(whole(text).file, diagnostics);
  Node list{.kind = Node::Kind::kList, .span = assignment.value_span};
  for (size_t from = 0; from <= text.size();) {
    const size_t end = value_end(text, from);
    list.items.push_back(read_value(std::string_view(text).substr(from, end - from),
                                    part_of(assignment.value_span, from, end - from)));
    from = end + 1;
  }
  return list;
}

// In a list of maps, a plain value chooses the map of that name.
void choose_by_name(Node& values, const Node& original) {
  for (Node& value : values.items) {
    std::vector<std::string> names;
    for (const Node& item : original.items) {
      const Node* name = item.find("name");
      if (name != nullptr) names.push_back(name->text);
      if (name != nullptr && value.is_scalar() && name->text == value.text) value = item;
    }
    if (value.is_scalar() && !names.empty()) {
      throw Mistake(value.span, fmt::format("no item of this parameter is named '{}'", value.text),
                    suggest(value.text, names));
    }
  }
}

// Keeps what the original says about the nature of the parameter, so that tasks keep their identity
// and their fingerprint.
Node replacement_for(const Node& original, Node values) {
  const SourceSpan span = values.span;
  if (values.is_list()) {
    if (original.is_scalar() && values.items.size() == 1) return values.items.front();
    const Node* listed = find_setting(original, "values");
    if (listed == nullptr) listed = find_setting(original, "choice");
    choose_by_name(values, listed != nullptr ? *listed : original);
    const char* form = find_setting(original, "glob") != nullptr ? "glob" : "values";
    values = map_of({{scalar(form, span), values}}, span);
  }
  for (const char* key : {"was", "when"}) {
    const Node* kept = find_setting(original, key);
    if (kept != nullptr && find_setting(values, key) == nullptr)
      values.entries.push_back({scalar(key, span), *kept});
  }
  return values;
}

std::vector<yaml::Entry*> params_of(Node& campaign) {
  std::vector<yaml::Entry*> params;
  std::vector<Node*> holders = {&campaign};
  for (size_t i = 0; i < holders.size(); ++i) {
    for (yaml::Entry& setting : holders[i]->entries) {
      const std::string key = to_lower(setting.key.text);
      for (yaml::Entry& entry : setting.value.entries) {
        if (key == "params") params.push_back(&entry);
        if (key == "steps" && i == 0) holders.push_back(&entry.value);
      }
    }
  }
  return params;
}

bool is_script(const std::vector<std::string>& command) {
  return command.size() == 1 && command[0].find_first_of(" \t\n;|&<>$") != std::string::npos;
}

Node run_node(const std::vector<std::string>& command) {
  const SourceSpan span = whole(join(command, " "));
  if (is_script(command)) return scalar(command[0], span);
  Node list{.kind = Node::Kind::kList, .span = span};
  size_t offset = 0;
  for (const std::string& word : command) {
    list.items.push_back(scalar(word, part_of(span, offset, word.size())));
    offset += word.size() + 1;
  }
  return list;
}

}  // namespace

Node campaign_from(const OneLiner& line, Diagnostics& diagnostics) {
  Node run = run_node(line.command);
  const SourceSpan span = run.span;
  Node params = map_of({}, span);
  for (const std::string& text : line.params) {
    attempt(diagnostics, [&] {
      const Assignment assignment = read_assignment("-p", text, "lr=0.1,0.01");
      auto values = read_values(assignment, diagnostics);
      if (values) params.entries.push_back({assignment.name, std::move(*values)});
    });
  }
  Node metrics = map_of({}, span);
  for (const std::string& text : line.metrics) {
    attempt(diagnostics, [&] {
      const Assignment assignment = read_assignment("--metric", text, "'loss=loss: (\\S+)'");
      metrics.entries.push_back({assignment.name, scalar(assignment.value, assignment.value_span)});
    });
  }

  Node campaign = map_of({{scalar("run", span), std::move(run)},
                          {scalar("params", span), std::move(params)},
                          {scalar("metrics", span), std::move(metrics)}},
                         span);
  for (const auto& [key, value] : line.settings) {
    campaign.entries.push_back({scalar(key, span), scalar(value, whole(value), false)});
  }
  return campaign;
}

std::string default_name(const OneLiner& line) {
  Digester digester;
  for (const std::string& word : line.command) digester.add(word);
  const std::string command = join(line.command, " ");
  const std::vector<std::string_view> words = split(trim(command), ' ');
  // "python train.py" is better known as "train".
  const bool has_script =
      words.size() > 1 && (words[1].ends_with(".py") || words[1].ends_with(".sh"));
  std::string program(os::stem_of(words[has_script ? 1 : 0]));
  std::erase_if(program, [](char c) { return !is_word_character(c) && c != '-'; });
  return fmt::format("{}-{:08x}", program.empty() ? "command" : program.substr(0, 40),
                     digester.value() >> 32);
}

void override_param(Node& campaign, const std::string& assignment, Diagnostics& diagnostics) {
  attempt(diagnostics, [&] {
    const Assignment given = read_assignment("-p", assignment, "lr=0.1,0.01");
    const auto values = read_values(given, diagnostics);
    std::vector<std::string> names;
    for (yaml::Entry* param : params_of(campaign)) {
      names.push_back(param_name_of(param->key.text));
      if (values && names.back() == param_name_of(given.name.text)) {
        param->value = replacement_for(param->value, *values);
      }
    }
    if (std::ranges::count(names, param_name_of(given.name.text)) == 0) {
      throw Mistake(
          given.name.span, fmt::format("the campaign has no parameter '{}'", given.name.text),
          names.empty() ? "add it to the file, under 'params'" : suggest(given.name.text, names));
    }
  });
}

}  // namespace muster::native
