// Ray, through its jobs.
#pragma once

#include "places/place.h"

namespace muster::ray {

Place place();

}  // namespace muster::ray
