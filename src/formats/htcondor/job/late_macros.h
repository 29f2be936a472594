// $$(Attribute), $$(Attribute:default) and $$([expression]), which wait for the job's machine.
#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "formats/htcondor/classad/expression.h"

namespace muster::htcondor {

class LateMacros {
 public:
  // `job` must outlive this object. `describe_machine` is called only if some text needs it.
  LateMacros(const classad::Ad& job, std::function<classad::Ad()> describe_machine)
      : job_(job), describe_machine_(std::move(describe_machine)) {}

  // Both throw Hold.
  void expand(std::string& text);
  void expand(std::vector<std::string>& words);  // An expression may span several words.

 private:
  std::string value_of(std::string_view body);

  const classad::Ad& job_;
  std::function<classad::Ad()> describe_machine_;
  std::optional<classad::Ad> machine_;
};

}  // namespace muster::htcondor
