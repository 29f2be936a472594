#pragma once

#include <memory>
#include <span>

#include "places/cluster/protocol/cluster.h"
#include "places/place.h"

namespace muster {

using MakeCluster = std::function<std::unique_ptr<Cluster>()>;

// The entry of a place that takes batch jobs. The caller adds its `program` and its settings.
Place cluster_place(const MakeCluster& make_cluster);

// For Place::setting_key. `own` pairs each key that Muster sets with what to do instead.
using KeyHint = std::pair<std::string_view, std::string_view>;
inline constexpr std::string_view kHintForLogs =
    "each task's output is in its folder; 'muster logs' shows it";
void refuse_own_setting(std::span<const KeyHint> own, const std::string& key);
bool is_setting_name(std::string_view key, char joiner);

}  // namespace muster
