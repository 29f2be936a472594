// The combinations of parameters' values.
#pragma once

#include <functional>
#include <map>
#include <span>
#include <string>
#include <vector>

#include "formats/native/choices.h"
#include "formats/native/description.h"
#include "formats/native/draws.h"

namespace muster::native {

// The parameters among `params` that are in `names` or that those use, in their order.
ParamList closure_of(NameSet names, const std::vector<ParamSpec>& params);

// for_each() and count() take parameters in order of use, leave `bindings` as they found them, and
// throw Mistake.
class Space {
 public:
  Space(std::string home, Diagnostics& diagnostics)
      : home_(std::move(home)), diagnostics_(diagnostics) {}

  // Calls `visit` with each combination added to `bindings`, the last parameter varying fastest,
  // until `visit` gives false. A derived parameter in `promoted` is bound as an identifying one.
  bool for_each(std::span<const ParamSpec* const> params, const NameSet& promoted,
                Bindings& bindings, const std::function<bool()>& visit);

  // Stops counting soon after `limit`, and does not walk what it can multiply.
  int64_t count(std::span<const ParamSpec* const> params, Bindings& bindings, int64_t limit);

  // From now on for_each() gives the parameter these values, whatever its `when` says.
  void pin(const ParamSpec& param, Choices values) {
    pinned_.insert_or_assign(&param, std::move(values));
  }

  // Adds a parameter that has one value. Throws Mistake.
  void bind_only_value(const ParamSpec& param, Bindings& bindings);

  // The choices of a parameter that uses no other, which are worked out once.
  const Choices& constant_choices(const ParamSpec& param);

 private:
  // The result may be `scratch`.
  const Choices& choices_of(const ParamSpec& param, const Bindings& bindings,
                            std::optional<Choices>& scratch);

  std::string home_;
  Diagnostics& diagnostics_;
  std::map<const ParamSpec*, Choices> constant_choices_;
  std::map<const ParamSpec*, Choices> pinned_;
  std::map<const ParamSpec*, Draws> draws_;
};

}  // namespace muster::native
