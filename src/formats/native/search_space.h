// A search's settings, as the campaign's conditions shape them.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "formats/native/points.h"
#include "search/trials/trial_source.h"

namespace muster::native {

using Values = std::vector<python::Value>;

// One value for each of the lists that split the search, for each combination that `where` does not
// rule out by itself. Throws Mistake.
std::vector<Values> splits_of(const Description& description, const SearchOutline& search,
                              Space& space);

void pin_all(const ParamList& params, const Values& values, Space& space);
Values values_for(const search::Setting& setting, const ParamList& params);

// Tells which settings may be tried. It shares no state, and so may be used on another thread.
class Admission {
 public:
  // The description and its outline must outlive this.
  Admission(const Description& description, const Outline& outline, const std::string& home);

  bool admits_all() const;
  bool admit(const Values& split, search::Setting& setting);  // As search::Space::admit.

 private:
  const SearchOutline& search_;
  Diagnostics reported_elsewhere_;
  Space space_;
  ParamList conditioned_;       // What it takes to work out each `when`.
  std::vector<Points> checks_;  // Of the steps that must have a task for the trial.
};

}  // namespace muster::native
