#include "formats/native/task_scope.h"

#include <algorithm>
#include <cmath>
#include <iterator>

#include "base/strings.h"
#include "formats/native/needed_tasks.h"
#include "schedule/picking.h"

namespace muster::native {
namespace {

using python::Value;

// A whole number prints without ".0", so that it can name a file such as ckpt-12.pt.
Value metric_value(double number) {
  const bool is_whole = number == std::floor(number) && std::abs(number) < 1e15;
  return is_whole ? Value::integer(static_cast<int64_t>(number)) : Value::real(number);
}

Value checkpoint_path(const Campaign& campaign, CheckpointIndex index, const Launch* launch) {
  const Checkpoint& checkpoint = campaign.checkpoints[index];
  const bool is_real = launch != nullptr && launch->reads_held_copies;
  return Value::string(is_real ? campaign.source_of(checkpoint) : campaign.file_of(checkpoint));
}

// Other weights under the winner's name would give a wrong result without a sign of it.
void check_picked_file(const Campaign& campaign, const Task& judge, const Launch& launch) {
  if (!judge.checkpoint) return;
  const Checkpoint& checkpoint = campaign.checkpoints[*judge.checkpoint];
  if (launch.is_unchanged(checkpoint)) return;
  throw Error(
      fmt::format("the best checkpoint, {}, has been removed or rewritten since it was judged{}",
                  checkpoint.path,
                  checkpoint.is_kept ? "" : "; 'keep: true' under 'follow' keeps a copy of each"));
}

}  // namespace

bool is_task_name(std::string_view name) {
  return name == "dir" || name == "port" || name == "attempt" || name == "step" || name == "muster";
}

std::vector<std::string> muster_names() {
  return {"campaign_dir", "run_dir", "name",  "task",      "cpus",
          "memory_mb",    "gpus",    "flags", "overrides", "trial"};
}

TaskScope::TaskScope(const Context& context, const Task& task, const Launch* launch)
    : context_(context),
      task_(task),
      launch_(launch),
      step_(context.campaign.kind_of(task).step),
      params_(task.params, context.expansion.composites) {
  if (launch != nullptr)
    open_ended_ = open_ended_tasks(context.campaign, context.outline, task, *launch);
}

std::optional<Value> TaskScope::find(std::string_view name) const {
  if (auto value = find_built_in(name)) return value;
  if (auto value = params_.find(name)) return value;
  if (auto value = find_late_param(name)) return value;
  if (auto value = context_.expansion.constants.find(name)) return value;
  return find_in_needed(name);
}

std::optional<Value> TaskScope::find_built_in(std::string_view name) const {
  const Campaign& campaign = context_.campaign;
  if (name == "dir") return Value::string(campaign.dir_of(task_));
  if (name == "file" && task_.checkpoint) {
    return checkpoint_path(campaign, *task_.checkpoint, launch_);
  }
  if (name == "step") return Value::string(campaign.steps[step_].name);
  if (name == "attempt") return Value::integer(launch_ != nullptr ? launch_->attempt : 1);
  if (name == "port") {
    guessed_ |= launch_ == nullptr;
    return Value::integer(launch_ != nullptr ? launch_->allocation.first_port : 1);
  }
  if (name == "muster.campaign_dir") return Value::string(campaign.home);
  if (name == "muster.run_dir") return Value::string(campaign.run_dir);
  if (name == "muster.name") return Value::string(campaign.name);
  if (name == "muster.flags") return as_flags(options());
  if (name == "muster.overrides") return as_overrides(options());
  if (name == "muster.task") return Value::integer(task_.id);
  const Request& request = campaign.kind_of(task_).request;
  if (name == "muster.gpus") {
    guessed_ |= launch_ == nullptr && request.gpu.takes_all;
    return Value::integer(launch_ != nullptr ? std::ssize(launch_->allocation.cards)
                                             : request.gpu.count);
  }
  if (name == "muster.cpus") return Value::integer(request.cpus);
  if (name == "muster.memory_mb") {
    // A preview stays that of the first attempt, so that a retry makes nothing stale.
    const bool is_retry = launch_ != nullptr && launch_->attempt > 1;
    const std::optional<Bytes>& first = campaign.kind_of(task_).first_memory;
    return Value::integer((first && !is_retry ? *first : request.memory).mebibytes());
  }
  return std::nullopt;
}

std::vector<Option> TaskScope::options() const {
  const StepOutline& outline = context_.outline.steps[step_];
  std::vector<Option> all;
  for (const ParamSpec* param : outline.passed) {
    Bindings late;
    const Bindings* bindings = &late;
    if (param->form == ParamSpec::Form::kLate) {
      late.bind(param->name, late_value_or_source(*param), Param::Role::kDerived);
    } else if (outline.params.contains(param->name)) {
      bindings = &params_;
    } else if (outline.visible.contains(param->name) || outline.picks_by.empty()) {
      bindings = &context_.expansion.constants;
    } else {
      late = Bindings(picked_params(), context_.expansion.composites);
    }
    std::ranges::move(options_of(*param, *bindings), std::back_inserter(all));
  }
  return all;
}

Params TaskScope::picked_params() const {
  guessed_ |= launch_ == nullptr;
  if (launch_ == nullptr) return {};
  const StepOutline& outline = context_.outline.steps[step_];
  const auto link =
      std::ranges::find(outline.links, outline.pick.value_or(MetricChoice()).step, &Link::step);
  return context_.campaign.tasks[open_ended_[link - outline.links.begin()].front()].params;
}

// A value that is not known yet must not hide the other options from a preview, or its fingerprint.
Value TaskScope::late_value_or_source(const ParamSpec& param) const {
  const bool had_guessed = take_guessed();
  Value value;
  try {
    value = param.values.front().evaluate(*this);
  } catch (const Mistake&) {
    if (!guessed_) throw;
  }
  if (std::exchange(guessed_, had_guessed))
    return Value::string(param.values.front().text.source());
  return value;
}

std::optional<Value> TaskScope::find_late_param(std::string_view name) const {
  const ParamSpec* param = find_param(context_.description.steps[step_].params, name);
  if (param == nullptr) param = find_param(context_.description.params, name);
  if (param == nullptr || param->form != ParamSpec::Form::kLate) return std::nullopt;
  return param->values.front().evaluate(*this);
}

std::optional<Value> TaskScope::find_in_needed(std::string_view name) const {
  const size_t dot = name.find('.');
  if (dot == std::string_view::npos) return std::nullopt;
  if (const auto known = lists_.find(name); known != lists_.end()) return known->second;
  const std::vector<Link>& links = context_.outline.steps[step_].links;
  for (size_t i = 0; i < links.size(); ++i) {
    if (context_.campaign.steps[links[i].step].name != name.substr(0, dot)) continue;
    const Value value = attribute_through(i, name.substr(dot + 1));
    if (!guessed_ && links[i].fans_in) lists_.emplace(name, value);
    return value;
  }
  return std::nullopt;
}

Value TaskScope::attribute_through(size_t link_index, std::string_view attribute) const {
  const Campaign& campaign = context_.campaign;
  const Link& link = context_.outline.steps[step_].links[link_index];
  const bool is_open = is_open_ended(link, context_.outline);
  if (is_open && launch_ == nullptr) {
    guessed_ = true;
    return link.fans_in ? Value::list({Value::integer(1)}) : Value::integer(1);
  }
  const std::vector<TaskIndex>& members =
      is_open ? open_ended_[link_index] : campaign.gates[task_.gates[link_index]].members;
  if (link.fans_in) {
    std::vector<Value> values;
    values.reserve(members.size());
    for (const TaskIndex member : members) {
      const bool is_left_out = launch_ != nullptr && link.until == Until::kDone &&
                               campaign.tasks[member].progress.is_pruned;
      if (!is_left_out) values.push_back(attribute_of(member, attribute, true));
    }
    return Value::list(std::move(values));
  }
  if (members.empty()) {
    throw Error(fmt::format("no task of '{}' goes with {}", campaign.steps[link.step].name,
                            campaign.label_of(task_)),
                "give both steps the same 'where', or put it at the top of the file");
  }
  if (attribute == "file" && link.narrowed && launch_ != nullptr) {
    check_picked_file(campaign, campaign.tasks[members.front()], *launch_);
  }
  // Several members are the judges of a picked checkpoint, or the repeats of a picked setting, and
  // their mean counts.
  if (members.size() > 1 && launch_ != nullptr) {
    const auto metric_of = [&](TaskIndex member) { return launch_->metric(member, attribute); };
    if (const auto mean = mean_metric(campaign, members, metric_of)) return metric_value(*mean);
  }
  return attribute_of(members.front(), attribute, false);
}

Value TaskScope::attribute_of(TaskIndex index, std::string_view attribute, bool in_list) const {
  const Campaign& campaign = context_.campaign;
  const Task& task = campaign.tasks[index];
  if (attribute == "dir") return Value::string(campaign.dir_of(task));
  if (attribute == "file" && task.checkpoint) {
    return checkpoint_path(campaign, *task.checkpoint, launch_);
  }
  if (attribute == "state") {
    guessed_ |= launch_ == nullptr;
    return Value::string(std::string(name_of(task.progress.state)));
  }
  const StepSpec& step = context_.description.steps[campaign.kind_of(task).step];
  if (!step.has_metric(attribute)) {
    if (auto param = Bindings(task.params, context_.expansion.composites).find(attribute))
      return *param;
    if (!step.takes_all_logged() || !is_identifier(attribute) ||
        find_param(step.params, attribute) != nullptr ||
        find_param(context_.description.params, attribute) != nullptr)
      throw Error(fmt::format("{} has no '{}'", campaign.label_of(task), attribute));
  }

  if (launch_ == nullptr) {
    guessed_ = true;
    return Value::integer(1);
  }
  if (const auto number = launch_->metric(index, attribute)) return metric_value(*number);
  // A step that also waits for failed tasks expects gaps.
  if (in_list && !has_succeeded(task.progress.state)) return Value::real(std::nan(""));
  throw Error(fmt::format("task {} ({}) did not report the metric '{}'", task.id,
                          campaign.label_of(task), attribute));
}

}  // namespace muster::native
