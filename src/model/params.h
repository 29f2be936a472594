// A task's parameters, and the identity and names that follow from them.
#pragma once

#include <algorithm>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "base/digest.h"

namespace muster {

using TaskId = uint32_t;  // From 1, and never given to another task of the same run.

// The letters of both enumerations are stored in run folders.
struct Param {
  enum class Form : char {
    kPlain = 'p',      // Unquoted: a number or a boolean if it reads as one.
    kString = 's',     // A string whatever it reads as.
    kFile = 'f',       // A path that a glob found.
    kComposite = 'c',  // A list or the like, in Python's syntax.
  };
  enum class Role : char {
    kVaried = 'v',   // Part of the task's identity, and of its label.
    kFixed = 'f',    // Part of the task's identity only.
    kDerived = 'd',  // Follows from the others.
  };

  std::string_view name;  // A field of a map is called "model.batch".
  std::string_view text;
  Form form = Form::kPlain;
  Role role = Role::kVaried;
  uint8_t own_dots = 0;  // The dots of `name` that belong to root(), as in "optim.lr".

  bool identifies() const { return role != Role::kDerived; }
  std::string_view root() const;  // The parameter as it was declared, without a map's field.
};

// Muster's own parameters: the number of a search's trial, and the place that a `pick` with `top`
// takes.
inline constexpr std::string_view kTrialParam = "muster.trial";
inline constexpr std::string_view kRankParam = "muster.rank";

// Packed into one string, since a run holds millions. Names and texts have no NUL bytes.
class Params {
 public:
  Params() = default;
  explicit Params(std::string packed) : packed_(std::move(packed)) {}

  void add(const Param& param);

  // all() and find() give views, which last until the next change.
  std::vector<Param> all() const;
  Params with_texts(std::string (*change)(std::string)) const;
  std::optional<Param> find(std::string_view name) const;

  // The parameters that were declared under one of `names`.
  Params only(const auto& names) const {
    Params chosen;
    for (const Param& param : all()) {
      if (std::ranges::find(names, param.root()) != names.end()) chosen.add(param);
    }
    return chosen;
  }

  const std::string& packed() const { return packed_; }
  bool operator==(const Params&) const = default;

 private:
  std::string packed_;
};

// What makes a task the same task in every launch: its step, and the text of its identifying
// parameters in whatever order.
Key identity_of(std::string_view step, const Params& params);

// A key for the text of all of `params`, derived ones too.
Key key_of(const Params& params);
Key projection(const Params& params, const auto& names) { return key_of(params.only(names)); }

// A stored task's parameters as its campaign would give them now: with their secrets, and with what
// is `assumed` for those that were added since.
Params completed_params(const Params& stored, const Params& assumed);

// "train lr=0.1 seed=2", on one line that is safe for a terminal.
std::string label_of(std::string_view step, const Params& params);

// "train/12_lr-0.1_seed-2", relative to the run. The id alone keeps tasks apart. The rest is for
// people, and holds nothing that a shell, a glob or an argument parser would take for syntax.
std::string folder_for(TaskId id, std::string_view step, const Params& params);

}  // namespace muster
