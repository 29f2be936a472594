#include "places/described/read_description.h"

#include <algorithm>
#include <functional>

#include <fmt/core.h>

#include "base/mistake.h"
#include "base/strings.h"
#include "places/cluster/protocol/cluster.h"
#include "places/described/job_ids.h"
#include "places/described/submit_command.h"

namespace muster::described {
namespace {

using Read = std::function<void(const yaml::Node&)>;
using Keys = std::vector<std::pair<std::string, Read>>;

const std::string& text_in(const yaml::Node& node) {
  if (!node.is_scalar() || node.is_blank()) {
    throw Error("this takes a text",
                node.is_scalar() ? "'false' leaves it out" : "put it in single quotes");
  }
  return node.text;
}

int number_in(const yaml::Node& node, int least, int most) {
  const int64_t number = parse_integer(text_in(node)).value_or(least - 1);
  if (number < least || number > most)
    throw Error(fmt::format("this takes a whole number from {} to {}", least, most));
  return static_cast<int>(number);
}

Regex regex_in(const yaml::Node& node) { return Regex(trim(text_in(node)), {.multiline = true}); }

Read into_pattern(Pattern& pattern) {
  return [&](const yaml::Node& node) { pattern = regex_in(node); };
}

Read into_capture(Pattern& pattern) {
  return [&](const yaml::Node& node) {
    if (pattern.emplace(regex_in(node)).group_count() == 0)
      throw Error("this pattern has no group", "put what is to be read in parentheses");
  };
}

Read into_words(CommandWords& words, Values sample) {
  return [&words, sample = std::move(sample)](const yaml::Node& node) {
    words = CommandWords(node, sample);
    if (words.with(sample).empty()) throw Error("this is empty", "'false' leaves it out");
  };
}

Read into_variable(std::string& name) {
  return [&](const yaml::Node& node) {
    name = text_in(node);
    if (!is_identifier(name))
      throw Error("this takes the name of a variable", "write it without '$', as in JOB_ID");
  };
}

Read into_options(std::vector<std::string>& options) {
  return [&](const yaml::Node& node) {
    if (!node.is_list()) throw Error("this takes a list of options", "for example: [N, o]");
    for (const yaml::Node& item : node.items)
      options.push_back((text_in(item).starts_with('-') ? "" : "-") + item.text);
  };
}

class DescriptionParser {
 public:
  DescriptionParser(const yaml::Node& name, Diagnostics& diagnostics)
      : name_(name), diagnostics_(diagnostics), made_{.name = name.text, .title = name.text} {}

  Description read(const yaml::Node& body) && {
    attempt(diagnostics_, [&] { located_at(body.span, [&] { section(top_keys())(body); }); });
    if (!diagnostics_.has_errors()) check_whole();
    return std::move(made_);
  }

 private:
  Read section(Keys keys) {
    return [this, keys = std::move(keys)](const yaml::Node& map) {
      std::vector<std::string> names;
      for (const auto& [name, read] : keys) names.push_back(name);
      if (!map.is_map() && !map.is_blank())
        throw Error("this must be a map", "its keys are " + join(names, ", "));
      for (const yaml::Entry& entry : map.entries) {
        const std::string key = to_lower(entry.key.text);
        const auto found = std::ranges::find(keys, key, &Keys::value_type::first);
        if (found == keys.end()) {
          diagnostics_.error(entry.key.span, "unknown setting '{}'", entry.key.text)
              .hint(suggest(key, names));
        } else if (entry.value.quoted || !is_off(entry.value.text)) {
          const SourceSpan& span = entry.value.is_blank() ? entry.key.span : entry.value.span;
          attempt(diagnostics_, [&] { located_at(span, [&] { found->second(entry.value); }); });
        }
      }
    };
  }

  Keys top_keys() {
    const auto read_whole_nodes = [this](const yaml::Node& node) {
      made_.whole_nodes = to_lower(text_in(node)) == "true";
      if (!made_.whole_nodes) throw Error("this is true or false");
    };
    const auto read_longest_time = [this](const yaml::Node& node) {
      made_.longest_time = parse_duration(text_in(node));
      if (made_.longest_time < std::chrono::seconds(1)) throw Error("that is too short for a job");
    };
    return {{"like", [](const yaml::Node&) {}},
            {"title", [this](const yaml::Node& node) { made_.title = trim(text_in(node)); }},
            {"submit", section(submit_keys())},
            {"ask", section(ask_keys())},
            {"list", section(listing_keys(made_.list, values_for_user()))},
            {"history", section(history_keys())},
            {"states", section(state_keys())},
            {"why", section({{"command", into_words(made_.why.command, values_for_job("7"))},
                             {"reason", into_capture(made_.why.reason)}})},
            {"cancel", section({{"command", into_words(made_.cancel.command, values_for_user())},
                                {"gone", into_pattern(made_.cancel.gone)}})},
            {"array", section(array_keys())},
            {"inside", section(inside_keys())},
            {"whole_nodes", read_whole_nodes},
            {"longest_time", read_longest_time}};
  }

  Keys submit_keys() {
    auto& submit = made_.submit;
    const auto read_script = [&submit](const yaml::Node& node) {
      submit.takes_stdin = text_in(node) == "stdin";
      if (!submit.takes_stdin && node.text != "argument")
        throw Error("the script is given as 'argument' or through 'stdin'");
    };
    return {{"command", into_words(submit.command, sample_submit_values())},
            {"script", read_script},
            {"id", into_capture(submit.id)},
            {"later", into_pattern(submit.later)},
            {"too_many", into_pattern(submit.too_many)},
            {"maybe", into_pattern(submit.maybe)},
            {"refused", into_pattern(submit.refused)},
            {"reserved", into_options(submit.reserved)},
            {"two_words", into_options(submit.two_words)}};
  }

  Keys ask_keys() {
    Keys keys;
    for (const std::string_view what : kAsks) {
      keys.emplace_back(what, [this, what](const yaml::Node& node) {
        if (node.is_blank()) throw Error("this is empty", "'[]' says that no words are needed");
        made_.ask[std::string(what)] = CommandWords(node, sample_submit_values());
      });
    }
    return keys;
  }

  static Keys listing_keys(Listing& listing, const Values& sample) {
    const auto read_job = [&listing](const yaml::Node& node) {
      const Regex& job = listing.job.emplace(regex_in(node));
      for (const char* group : {"id", "state"}) {
        if (job.group_named(group)) continue;
        throw Error(fmt::format("this pattern has no group '{}'", group),
                    fmt::format("write one as (?P<{}>\\w+)", group));
      }
    };
    return {{"command", into_words(listing.command, sample)},
            {"job", read_job},
            {"whole", into_pattern(listing.whole)},
            {"empty", into_pattern(listing.empty)}};
  }

  Keys history_keys() {
    Keys keys = listing_keys(made_.history, values_for_job("7"));
    keys.emplace_back("lag", [this](const yaml::Node& node) {
      made_.history_lag = parse_duration(text_in(node));
    });
    return keys;
  }

  Keys state_keys() {
    Keys keys;
    for (const std::string_view meaning : kMeanings) {
      keys.emplace_back(meaning, [this, meaning](const yaml::Node& node) {
        regex_in(node);
        made_.states.insert_or_assign(std::string(meaning),
                                      Regex(fmt::format("\\A(?:{})\\Z", trim(node.text))));
      });
    }
    return keys;
  }

  Keys array_keys() {
    auto& array = made_.array;
    const auto read_suffix = [&array](const yaml::Node& node) {
      array.suffix = text_in(node);
      if (array.suffix.find_first_of("._0123456789") != kNowhere)
        throw Error("a suffix has no digit, dot or underscore", "for example: '[]'");
    };
    return {{"size",
             [&array](const yaml::Node& node) { array.size = number_in(node, 1, kLargestArray); }},
            {"suffix", read_suffix},
            {"element", into_words(array.element, values_for_element("7", "1"))}};
  }

  Keys inside_keys() {
    auto& inside = made_.inside;
    return {{"id", into_variable(inside.id)},
            {"index", into_variable(inside.index)},
            {"cpus", into_variable(inside.cpus)},
            {"cards", into_variable(inside.cards)},
            {"requeue",
             [&inside](const yaml::Node& node) { inside.requeue = number_in(node, 2, 255); }}};
  }

  void check_whole() {
    std::vector<std::string> lacks;
    const auto need = [&](bool is_there, const char* what) {
      if (!is_there) lacks.emplace_back(what);
    };
    const auto has_group = [](const Listing& listing, const char* group) {
      return !listing.job || listing.job->group_named(group).has_value();
    };
    need(!made_.submit.command.empty(), "submit.command");
    need(made_.submit.id.has_value(), "submit.id");
    need(!made_.list.command.empty(), "list.command");
    need(made_.list.job.has_value(), "list.job");
    need(!made_.cancel.command.empty(), "cancel.command");
    need(!made_.inside.id.empty(), "inside.id");
    need(made_.history.command.empty() || made_.history.job, "history.job");
    need(made_.why.command.empty() || made_.why.reason, "why.reason");
    if (made_.has_arrays()) {
      need(!made_.array.element.empty(), "array.element");
      need(!made_.inside.index.empty(), "inside.index");
      need(has_group(made_.list, "index"), "a group 'index' in list.job");
      need(has_group(made_.history, "index"), "a group 'index' in history.job");
    }
    if (lacks.empty()) return;
    diagnostics_
        .error(name_.span, "the description of '{}' lacks {}", name_.text, join(lacks, ", "))
        .hint("docs/other-clusters.md has whole descriptions; 'like: gridengine' starts from that");
  }

  const yaml::Node& name_;
  Diagnostics& diagnostics_;
  Description made_;
};

}  // namespace

Description read_description(const yaml::Node& name, const yaml::Node& body,
                             Diagnostics& diagnostics) {
  return DescriptionParser(name, diagnostics).read(body);
}

}  // namespace muster::described
