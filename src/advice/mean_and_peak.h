// The plain mean and the peak of a trace's samples, for showing beside the advice.
#pragma once

#include <cmath>

#include "model/trace.h"

namespace muster {

// Unknown samples are left out. Both members are NaN if no sample is known.
struct MeanAndPeak {
  double mean = NAN;
  double peak = NAN;
};

inline MeanAndPeak mean_and_peak(const Samples& samples) {
  MeanAndPeak result;
  double sum = 0;
  double count = 0;
  for (const float value : samples) {
    if (std::isnan(value)) continue;
    sum += value;
    result = {sum / ++count, std::fmax(result.peak, value)};
  }
  return result;
}

}  // namespace muster
