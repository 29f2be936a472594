// What the expressions in one task's command can see.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "formats/native/description.h"
#include "formats/native/expand.h"
#include "formats/native/options.h"
#include "formats/native/outline.h"
#include "model/task_source.h"

namespace muster::native {

// Whether `name` is one of the built-in names of a task, such as `dir`.
bool is_task_name(std::string_view name);
std::vector<std::string> muster_names();  // What may follow "muster."

// A campaign, with all that was worked out on the way to it.
struct Context {
  const Description& description;
  const Outline& outline;
  const Expansion& expansion;
  const Campaign& campaign;
};

class TaskScope : public python::Scope {
 public:
  // Without a launch, what is not known yet gets a stand-in value. With one, may throw NothingToDo.
  TaskScope(const Context& context, const Task& task, const Launch* launch);

  // Throws Error for what a needed task did not provide.
  std::optional<python::Value> find(std::string_view name) const override;

  Params picked_params() const;  // Of the best task of the setting that the step's pick has chosen.

  // Whether a stand-in was handed out since the last call.
  bool take_guessed() const { return std::exchange(guessed_, false); }

 private:
  std::optional<python::Value> find_built_in(std::string_view name) const;
  std::vector<Option> options() const;
  python::Value late_value_or_source(const ParamSpec& param) const;
  std::optional<python::Value> find_late_param(std::string_view name) const;
  std::optional<python::Value> find_in_needed(std::string_view name) const;
  python::Value attribute_through(size_t link, std::string_view attribute) const;
  python::Value attribute_of(TaskIndex index, std::string_view attribute, bool in_list) const;

  const Context& context_;
  const Task& task_;
  const Launch* launch_;
  StepIndex step_;
  Bindings params_;
  std::vector<std::vector<TaskIndex>> open_ended_;  // By link.
  mutable bool guessed_ = false;
  mutable std::map<std::string, python::Value, std::less<>> lists_;  // A loop may ask N times.
};

}  // namespace muster::native
