// The keys under `ray:` in a campaign and in the user's config file.
#pragma once

#include <map>
#include <string>
#include <string_view>

#include "model/campaign.h"

namespace muster::ray {

inline constexpr const char* kName = "ray";
// Like `node`, but for Muster's own choice, which must not replace the user's.
inline constexpr const char* kPinKey = "pin";

std::string setting_key(std::string_view written);  // Throws as Place::setting_key does.

// What a job wants of its node, beyond CPUs, cards and memory.
struct Wishes {
  std::map<std::string, double> resources;
  std::map<std::string, std::string> labels;  // Each value is a selector, such as "in(a,b)".
};

// Throws Error for a value that makes no sense.
Wishes wishes_in(const Variables& settings);

}  // namespace muster::ray
