#include "formats/jube/run/workpackage_log.h"

#include <fcntl.h>
#include <unistd.h>

#include "base/errors.h"
#include "base/secrets.h"
#include "base/strings.h"
#include "os/file.h"
#include "os/path.h"
#include "text/fields.h"
#include "text/records.h"

namespace muster::jube {

std::string WorkpackageLog::path_in(const std::string& run_dir) {
  return run_dir + "/.workpackages";
}

void WorkpackageLog::replay(Graph& graph) {
  const std::string path = path_in(context_.run_dir);
  const auto text = os::read_file(path);
  if (!text) os::throw_errno("read", path);
  seen_size_ = std::ssize(*text);

  std::vector<Workpackage> unconfirmed;
  for (std::string_view rest = *text; const auto whole = take_whole_line(rest);) {
    const std::string_view line = *whole;
    if (line.starts_with("workpackage ")) {
      set_offset(unconfirmed.emplace_back(parse(line)).id, line.data() - text->data());
      continue;
    }
    const FieldReader fields(line);
    const auto subject = fields.integer(fields.kind() == "made" ? "parent" : "id");
    if (subject && !graph.has(*subject)) fail_damaged();
    if (fields.kind() == "made") {
      if (subject) graph.note_children_made(*subject);
      for (Workpackage& workpackage : unconfirmed) graph.add(std::move(workpackage));
      unconfirmed.clear();
    } else if (fields.kind() == "restart" && subject) {
      graph.restart(*subject);
    } else {
      fail_damaged();
    }
    size_ = rest.data() - text->data();
  }
}

void WorkpackageLog::note_made(const Graph& graph, const Ids& made,
                               std::optional<WorkpackageId> parent) {
  for (const WorkpackageId id : made) {
    set_offset(id, size_ + std::ssize(unsaved_));
    (unsaved_ += line_of(graph[id])) += '\n';
  }
  (unsaved_ += FieldWriter("made").integer("parent", parent).line()) += '\n';
}

void WorkpackageLog::note_restart(WorkpackageId id) {
  (unsaved_ += FieldWriter("restart").integer("id", id).line()) += '\n';
}

void WorkpackageLog::save(const std::string& dir) {
  const std::string path = path_in(dir);
  const os::Fd file = os::open_file(path, O_WRONLY | O_CREAT | O_APPEND);
  const int64_t size = os::size_of(file.get());
  if (size != seen_size_) {
    throw FatalError(fmt::format("the run in {} was in use a moment ago", os::short_path(dir)),
                     "run the same command again");
  }
  if (unsaved_.empty()) return;
  if ((size > size_ && ::ftruncate(file.get(), size_) != 0) ||
      !os::write_all(file.get(), unsaved_) || ::fdatasync(file.get()) != 0) {
    os::throw_errno("write", path);
  }
  seen_size_ = size_ += std::ssize(std::exchange(unsaved_, {}));
}

Workpackage WorkpackageLog::read_at(int64_t offset) const {
  const os::Fd file = os::open_file(path_in(context_.run_dir), O_RDONLY);
  for (size_t limit = 16 << 10;; limit *= 8) {
    const std::string text = os::read_at(file.get(), offset, limit);
    std::string_view rest = text;
    if (const auto line = take_whole_line(rest)) return parse(*line);
    if (text.size() < limit) fail_damaged();
  }
}

// A value is "SET.PARAMETER:TEXT", by their places, with '*' for ':' if it is swept.
std::string WorkpackageLog::line_of(const Workpackage& workpackage) const {
  const std::vector<ParameterSet>& sets = context_.benchmark.parameter_sets;
  FieldWriter fields("workpackage");
  fields.integer("id", workpackage.id)
      .integer("step", static_cast<int64_t>(workpackage.step))
      .integer("iteration", workpackage.iteration)
      .integer("sibling", workpackage.first_sibling)
      .text("folder", workpackage.folder);
  if (!workpackage.other_work_dir.empty()) fields.text("work", workpackage.other_work_dir);
  for (const WorkpackageId parent : workpackage.parents) fields.integer("parent", parent);
  for (const std::string& use : workpackage.uses) fields.text("use", use);
  for (const Binding& binding : workpackage.bindings) {
    const ParameterSet* set = find_named(sets, binding.parameter->set);
    fields.text("value", fmt::format("{}.{}{}{}", set - sets.data(),
                                     binding.parameter - set->parameters.data(),
                                     binding.is_swept ? '*' : ':', mask_variables(binding.text)));
  }
  return fields.line();
}

Workpackage WorkpackageLog::parse(std::string_view line) const {
  const FieldReader fields(line);
  Workpackage workpackage{.id = fields.get<WorkpackageId>("id"),
                          .step = fields.get<size_t>("step"),
                          .iteration = fields.get<int64_t>("iteration"),
                          .first_sibling = fields.get<WorkpackageId>("sibling"),
                          .uses = fields.texts("use"),
                          .folder = fields.text("folder"),
                          .other_work_dir = fields.text("work")};
  for (const std::string& parent : fields.texts("parent")) {
    workpackage.parents.push_back(parse_integer(parent).value_or(0));
  }
  const Benchmark& benchmark = context_.benchmark;
  if (workpackage.folder.empty() || workpackage.step >= benchmark.steps.size() ||
      workpackage.parents.size() != benchmark.steps[workpackage.step].depends.size()) {
    fail_damaged();
  }
  for (const std::string& value : fields.texts("value")) {
    const size_t dot = value.find('.');
    const size_t mark = value.find_first_of(":*");
    if (mark == std::string::npos || dot > mark) fail_damaged();
    const size_t set = parse_integer(value.substr(0, dot)).value_or(-1);
    const size_t place = parse_integer(value.substr(dot + 1, mark - dot - 1)).value_or(-1);
    if (set >= benchmark.parameter_sets.size() ||
        place >= benchmark.parameter_sets[set].parameters.size()) {
      fail_damaged();
    }
    workpackage.bindings.push_back({.parameter = &benchmark.parameter_sets[set].parameters[place],
                                    .text = unmask_secrets(value.substr(mark + 1)),
                                    .is_swept = value[mark] == '*'});
  }
  return workpackage;
}

void WorkpackageLog::set_offset(WorkpackageId id, int64_t offset) {
  if (id >= offsets_.size()) offsets_.resize(id + 1);
  offsets_[id] = offset;
}

void WorkpackageLog::fail_damaged() const {
  throw FatalError(fmt::format("'{}' is damaged", os::short_path(path_in(context_.run_dir))),
                   "or the steps and parameters in configuration.xml have been edited");
}

}  // namespace muster::jube
