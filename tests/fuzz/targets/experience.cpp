// The cache of what tasks have taken, and the predictions from it.
#include <cmath>

#include "fuzz/harness.h"
#include "store/experience_cache.h"

namespace muster::fuzz {

void try_input(std::string_view input) {
  Experience experience;
  add_decoded(input, experience);
  Experience again;
  add_decoded(encode(experience), again);
  require(again.seconds.size() == experience.seconds.size(), "what is written is read");

  Predictor predictor(0.1);
  for (const Observation& observation : experience.seconds) predictor.recall(observation);
  predictor.refit();
  for (const Observation& other : experience.gpu_bytes) {
    const std::optional<Prediction> prediction = predictor.predict(other.traits);
    require(!prediction || !std::isnan(prediction->ample * prediction->doubt), "it is a number");
  }
}

}  // namespace muster::fuzz
