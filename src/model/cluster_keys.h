// The names of what is passed through to a cluster.
#pragma once

#include <string>
#include <string_view>

#include "model/place.h"

namespace muster {

// The key as Command holds it: "--mail_type" gives "mail-type", and "-p" gives "partition". Throws
// Error for what is no such name, and for a setting that Muster's jobs need for themselves.
std::string cluster_key(Place place, std::string_view written);

}  // namespace muster
