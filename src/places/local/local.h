#pragma once

#include "places/place.h"

namespace muster {

// The machine on which Muster itself runs.
Place local_place();

}  // namespace muster
