// The combinations of parameters for which a step that is not a follower has tasks.
#pragma once

#include <functional>

#include "formats/native/outline.h"
#include "formats/native/space.h"

namespace muster::native {

bool all_hold(const std::vector<Text>& conditions, const python::Scope& scope);

class Points {
 public:
  // The description and its outline must outlive this.
  Points(const Description& description, const Outline& outline, StepIndex step);

  const ParamList& walked() const { return walked_; }  // The campaign's parameters that have a say.
  const ParamList& own() const { return own_; }

  // Calls `visit` for each point that the conditions let through, until it gives false. Gives
  // whether it never did. Throws Mistake.
  bool for_each(Space& space, const std::function<bool(const Bindings& point)>& visit) const;

 private:
  const Description& description_;
  const StepSpec& step_;
  const StepOutline& outline_;
  ParamList walked_;
  ParamList own_;
  NameSet distinct_;       // What tells one of the step's points from another.
  bool projects_ = false;  // Several of the walked combinations may give one point.
};

}  // namespace muster::native
