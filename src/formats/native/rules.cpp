#include "formats/native/rules.h"

#include <algorithm>
#include <csignal>

#include "base/strings.h"
#include "formats/native/kinds.h"
#include "formats/native/nodes.h"
#include "os/process_table.h"

namespace muster::native {
namespace {

using namespace std::chrono_literals;
using Keys = std::vector<std::string>;

constexpr SaveProtocol kUsualProtocol = {.signal = SIGUSR1, .grace = 60s, .exit_code = 85};

struct Shape {
  std::string_view name;
  Keys keys;
  Keys required;
  std::string_view example;
};

void read_fields(const yaml::Node& node, const Shape& shape, Block& block) {
  if (!node.is_map()) {
    throw Mistake(node.span, fmt::format("'{}' must be a map", shape.name),
                  fmt::format("for example: {}: {}", shape.name, shape.example));
  }
  for (const auto& [key, value] : node.entries) {
    const std::string field =
        known_key(key, shape.keys, fmt::format("setting of '{}'", shape.name));
    if (field == "halving" && value.is_map()) {
      read_fields(value, {"halving", {"first", "factor"}}, block);
      block.fields[field] = Text::verbatim("true", value.span);
    } else {
      block.fields[field] = Text::read(value, fmt::format("'{}'", field));
    }
  }
}

Block read_block(const yaml::Node& node, const Shape& shape) {
  Block block{.span = node.span};
  read_fields(node, shape, block);
  for (const std::string& key : shape.required) {
    const Text* text = block.find(key);
    if (text == nullptr) {
      throw Mistake(node.span, fmt::format("'{}' has no '{}'", shape.name, key),
                    fmt::format("for example: {}: {}", shape.name, shape.example));
    }
    if (key != "files" && !text->is_constant()) {
      throw Mistake(text->span(), fmt::format("'{}' cannot hold an expression", key),
                    "write it out");
    }
  }
  return block;
}

// Reads the values of a block's fields, each of which may be absent.
class Fields {
 public:
  Fields(const Block& block, const python::Scope& scope) : block_(block), scope_(scope) {}

  template <typename Parse>
  auto get(std::string_view key, const Parse& parse) const {
    const Text* text = block_.find(key);
    using Parsed = std::optional<decltype(parse(*text, std::string()))>;
    if (text == nullptr) return Parsed();
    return Parsed(located_at(text->span(), [&] { return parse(*text, text->render(scope_)); }));
  }

  std::optional<int> count(std::string_view key, int least, int most) const {
    return get(key, [&](const Text& text, const std::string& value) {
      return static_cast<int>(read_count(text, value, key, least, most));
    });
  }

  std::optional<double> number(std::string_view key, double least) const {
    return get(key, [&](const Text&, const std::string& value) {
      const double number = parse_number(value).value_or(-1);
      if (number >= least && number < 1e18) return number;
      throw UsageError(fmt::format("'{}' cannot be '{}'", key, value),
                       fmt::format("it takes a number, {} or more", least));
    });
  }

  std::optional<Duration> duration(std::string_view key) const {
    return get(key, [](const Text&, const std::string& value) { return parse_duration(value); });
  }

  bool is_on(std::string_view key) const {
    return get(key,
               [&](const Text&, const std::string& value) {
                 if (const auto on = parse_switch(value)) return *on;
                 throw UsageError(
                     fmt::format("'{}' cannot be '{}'", key, value),
                     key == "halving" ? "write {first: 1, factor: 3}" : "write true or false");
               })
        .value_or(false);
  }

 private:
  const Block& block_;
  const python::Scope& scope_;
};

// Checks a block without holes at once, so that its mistakes are reported with the file's others.
template <typename Make>
Block checked(Block block, const Make& make) {
  const auto has_holes = [](const auto& field) {
    return !field.second.is_constant() && field.first != "files" && field.first != "ready";
  };
  if (std::ranges::none_of(block.fields, has_holes)) make(block, Bindings());
  return block;
}

}  // namespace

Block read_follow(const yaml::Node& node) {
  return checked(read_block(node, {"follow",
                                   {"step", "files", "ready", "only", "keep", "settle"},
                                   {"step", "files"},
                                   "{step: train, files: \"ckpt-*.pt\"}"}),
                 make_follow_rule);
}

Block read_pick(const yaml::Node& node) {
  Block block = read_block(
      node, {"pick", {"metric", "goal", "top"}, {"metric", "goal"}, "{metric: error, goal: min}"});
  goal_of(block);
  return block;
}

Block read_stop(const yaml::Node& node) {
  return checked(read_block(node, {"stop",
                                   {"metric", "goal", "patience", "min_delta", "halving"},
                                   {"metric", "goal"},
                                   "{metric: loss, goal: min, patience: 3}"}),
                 make_stop_rule);
}

std::optional<Block> read_checkpoint(const yaml::Node& node) {
  if (const auto on = node.is_scalar() ? parse_switch(node.text) : std::nullopt) {
    return *on ? std::optional(Block{.span = node.span}) : std::nullopt;
  }
  return checked(read_block(node, {"checkpoint",
                                   {"signal", "grace", "exit_code"},
                                   {},
                                   "{signal: USR1, grace: 60s, exit_code: 85}"}),
                 make_save_protocol);
}

FollowRule make_follow_rule(const Block& block, const python::Scope& constants) {
  const Fields fields(block, constants);
  if (const Text& files = *block.find("files"); trim(files.source()).empty()) {
    throw Mistake(files.span(), "'files' is empty", "write a glob, such as \"ckpt-*.pt\"");
  }
  if (const Text* ready = block.find("ready"); ready != nullptr && trim(ready->source()).empty()) {
    throw Mistake(ready->span(), "'ready' is empty",
                  "name a marker, such as DONE or .ok, or leave it out");
  }
  const auto only_latest = fields.get("only", [](const Text&, const std::string& value) {
    if (to_lower(value) == "latest" || to_lower(value) == "all") return to_lower(value) == "latest";
    throw UsageError(fmt::format("'only' cannot be '{}'", value),
                     "write 'only: latest', or leave it out");
  });
  return {.only_latest = only_latest.value_or(false),
          .keeps = fields.is_on("keep"),
          .holds = block.find("keep") == nullptr,
          .settle = fields.duration("settle")};
}

StopRule make_stop_rule(const Block& block, const python::Scope& constants) {
  const Fields fields(block, constants);
  StopRule rule{.goal = goal_of(block),
                .patience = fields.count("patience", 1, INT32_MAX),
                .min_delta = fields.number("min_delta", 0).value_or(0)};
  if (fields.is_on("halving")) {
    rule.halving = {.first = fields.count("first", 1, INT32_MAX).value_or(Halving().first),
                    .factor = fields.number("factor", 1.1).value_or(Halving().factor)};
  }
  if (!rule.patience && !rule.halving) {
    throw Mistake(block.span, "'stop' does not say when to stop",
                  "add 'patience: 3', or 'halving: {first: 1, factor: 3}'");
  }
  return rule;
}

SaveProtocol make_save_protocol(const Block& block, const python::Scope& constants) {
  const Fields fields(block, constants);
  const auto signal = fields.get("signal", [](const Text&, const std::string& value) {
    const int number = os::parse_signal(value).value_or(SIGKILL);
    if (number != SIGKILL && number != SIGSTOP) return number;
    throw UsageError(fmt::format("'{}' is no signal that a task could answer", value),
                     "write a name such as USR1, USR2, TERM or INT");
  });
  return {.signal = signal.value_or(kUsualProtocol.signal),
          .grace = fields.duration("grace").value_or(kUsualProtocol.grace),
          .exit_code = fields.count("exit_code", 1, 255).value_or(kUsualProtocol.exit_code)};
}

Goal goal_of(const Block& block) {
  return parse_goal(*block.find("goal"), block.find("goal")->source());
}

Goal parse_goal(const Text& text, std::string_view value) {
  const std::string goal = to_lower(value);
  if (goal == "min" || goal == "max") return goal == "min" ? Goal::kMin : Goal::kMax;
  throw Mistake(text.span(), fmt::format("'goal' cannot be '{}'", value), "write min or max");
}

}  // namespace muster::native
