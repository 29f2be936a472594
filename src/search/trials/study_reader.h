// A run's searches, as its stored tasks tell of them.
#pragma once

#include <map>
#include <vector>

#include "model/task_record.h"
#include "search/trials/study.h"

namespace muster::search {

class StudyReader {
 public:
  explicit StudyReader(const Rule& rule) : rule_(rule) {}  // `rule` must outlive the studies.

  // Takes any task of the run, with its metrics, in the order of their ids.
  void add(const TaskRecord& task);

  // Each has its trials in the order of their numbers, with ids in their scores.
  std::vector<Study> studies() const;

 private:
  struct Gathered {
    Params setting;
    std::vector<TrialPart> parts;
  };
  struct Search {
    Params split;
    std::map<int64_t, Gathered> trials;
  };

  const Rule& rule_;
  std::vector<Search> searches_;
  std::map<Key, size_t> places_;
};

}  // namespace muster::search
