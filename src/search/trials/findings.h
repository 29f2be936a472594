// What a study's trials say about its space.
#pragma once

#include <string>
#include <vector>

#include "search/sampler.h"
#include "search/trials/study.h"

namespace muster::search {

// What the sampler is told of a trial, apart from its setting and its progress.
Trial as_trial(const Score& score, Goal goal);

// The trials as points. Stored tasks tell only the text of a choice, so the choices here are those
// that have been tried.
struct Landscape {
  std::vector<Dimension> dimensions;             // For the rule's parameters.
  std::vector<std::vector<std::string>> labels;  // By dimension: those of a category's choices.
  std::vector<Trial> trials;                     // As the study has them.
};

Landscape landscape_of(const Rule& rule, const Study& study);

// A sentence for each parameter whose best value lies at an end of its range that could be moved.
std::vector<std::string> edge_notes(const Rule& rule, const Study& study);

// A parameter's value in a setting. That of a map is its name, or else all of its fields.
std::string text_in_setting(const Params& setting, const std::string& name);

}  // namespace muster::search
