// What the engine asks of a format whose campaigns can have a search.
#pragma once

#include <optional>
#include <vector>

#include "model/campaign.h"
#include "model/task_record.h"
#include "search/sampler.h"
#include "search/trials/rule.h"

namespace muster::search {

// One setting of one search.
struct Draw {
  size_t search = 0;
  Setting setting;
  Params params;  // The searched parameters, as the trial's tasks spell them.
};

// A setting that the user wants tried first.
struct Start {
  Draw draw;
  Setting given;  // With NaN for what the user has left open.
};

class TrialSource {
 public:
  struct Search {
    Params split;  // The values of the rule's `split_by`.
    Space space;   // Its `admit` may be called on another thread, and throws Error.
    std::vector<Start> starts;
  };

  virtual ~TrialSource() = default;

  virtual const Rule& rule() const = 0;
  virtual const std::vector<Search>& searches() const = 0;

  virtual Draw spell(size_t search, Setting setting) = 0;

  // The draw that would give the campaign this task of the rule's first step, if any would. Its
  // setting may lie outside the space. Throws Error.
  virtual std::optional<Draw> recall(const Campaign& campaign, const TaskRecord& task) = 0;

  // Adds the trial's tasks to the campaign, still without ids and folders, and says which gates
  // they have joined. Throws Error, and has then added nothing.
  virtual std::vector<Membership> grow(Campaign& campaign, const Draw& draw, int64_t number) = 0;
};

}  // namespace muster::search
