// Shapes of YAML that several parts of a campaign file share.
#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "formats/native/description.h"
#include "text/yaml.h"

namespace muster::native {

// A list's items, or the node itself as the only one.
std::span<const yaml::Node> one_or_many(const yaml::Node& node);

// All of these throw Mistake. `what` names the value in messages.
std::vector<Text> read_texts(const yaml::Node& node, std::string_view what);
Name read_name(const yaml::Node& node, std::string_view what);

// A blank node counts as an empty map. `example` shows one entry.
const std::vector<yaml::Entry>& entries_of(const yaml::Node& node, std::string_view what,
                                           std::string_view example);

// The key in lower case, if that is one of `known`.
std::string known_key(const yaml::Node& key, const std::vector<std::string>& known,
                      std::string_view what);

// Finds a key in any letter case. Null if there is none.
const yaml::Node* find_setting(const yaml::Node& map, std::string_view key);

}  // namespace muster::native
