// The settings that are small maps: `follow`, `pick`, `stop` and `checkpoint`.
//
// Every function here throws Mistake. `constants` are the campaign's.
#pragma once

#include "formats/native/description.h"

namespace muster::native {

Block read_follow(const yaml::Node& node);
Block read_pick(const yaml::Node& node);
Block read_stop(const yaml::Node& node);
std::optional<Block> read_checkpoint(const yaml::Node& node);  // Nothing for `false`.

// The steps in the rules are left for the caller to fill in.
FollowRule make_follow_rule(const Block& block, const python::Scope& constants);
StopRule make_stop_rule(const Block& block, const python::Scope& constants);
SaveProtocol make_save_protocol(const Block& block, const python::Scope& constants);
Goal goal_of(const Block& block);
Goal parse_goal(const Text& text, std::string_view value);

}  // namespace muster::native
