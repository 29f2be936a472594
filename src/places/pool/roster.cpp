#include "places/pool/roster.h"

#include <algorithm>
#include <map>

#include "os/file.h"
#include "os/filesystem.h"
#include "places/cluster/protocol/sealed_file.h"
#include "text/records.h"

namespace muster {
namespace {

std::string roster_file(const std::string& folder) { return folder + "/roster"; }

WorkerPlan plan_from(const FieldReader& fields) {
  const auto number_of = [&](std::string_view name) { return fields.get<int64_t>(name); };
  WorkerPlan plan{.id = fields.get<TaskId>("id"),
                  .batch = fields.text("batch"),
                  .terms = fields.get<uint64_t>("terms"),
                  .machine = fields.text("machine"),
                  .size = allocation_from(number_of).request,
                  .made_for = fields.get<uint64_t>("made_for"),
                  .is_adopted = true};
  if (const auto time = fields.integer("time")) plan.time = Duration(*time);
  return plan;
}

}  // namespace

bool Roster::is_in(const std::string& folder) { return os::exists(roster_file(folder)); }

std::vector<WorkerPlan> Roster::read() {
  os::refresh_folder(folder_);
  std::map<TaskId, WorkerPlan> by_id;
  int64_t offset = 0;
  read_sealed(roster_file(folder_), offset, "worker", [&](const FieldReader& fields) {
    const auto id = fields.get<TaskId>("id");
    last_id_ = std::max(last_id_, id);
    if (fields.kind() == "worker") by_id[id] = plan_from(fields);
    if (fields.kind() == "gone") by_id.erase(id);
  });
  std::vector<WorkerPlan> plans;
  plans.reserve(by_id.size());
  for (auto& [id, plan] : by_id) plans.push_back(std::move(plan));
  return plans;
}

void Roster::add(const WorkerPlan& plan) {
  FieldWriter fields("worker");
  fields.integer("id", plan.id).text("batch", plan.batch).text("machine", plan.machine);
  fields.integer("terms", static_cast<int64_t>(plan.terms));
  fields.integer("made_for", static_cast<int64_t>(plan.made_for));
  if (plan.time) fields.integer("time", plan.time->count());
  for_each_number({plan.size},
                  [&](std::string_view name, int64_t number) { fields.integer(name, number); });
  unsaved_ += sealed(fields);
}

void Roster::remove(TaskId worker) {
  unsaved_ += sealed(FieldWriter("gone").integer("id", worker));
}

void Roster::save() {
  if (unsaved_.empty()) return;
  if (!is_in(folder_)) os::replace_file(roster_file(folder_), "");
  append_sealed(roster_file(folder_), unsaved_, true);
  unsaved_.clear();
}

}  // namespace muster
