#include "formats/native/checkpoint_place.h"

#include "os/path.h"

namespace muster::native {
namespace {

class WriterScope : public python::Scope {
 public:
  WriterScope(const Context& context, const Task& writer, std::string file)
      : prefix_(context.campaign.step_of(writer).name + "."),
        file_(std::move(file)),
        task_(context, writer, nullptr) {}

  std::optional<python::Value> find(std::string_view name) const override {
    if (name == "file" && !file_.empty()) return python::Value::string(file_);
    return task_.find(name.starts_with(prefix_) ? name.substr(prefix_.size()) : name);
  }

 private:
  std::string prefix_;
  std::string file_;
  TaskScope task_;
};

}  // namespace

CheckpointPlace make_checkpoint_place(const Context& context, StepIndex follower,
                                      TaskIndex writer) {
  const Block& block = context.description.steps[follower].follow.value();
  const Task& task = context.campaign.tasks[writer];
  std::string pattern =
      os::expand_home(block.find("files")->render(WriterScope(context, task, "")));

  // The pattern is made relative, so that a checkpoint keeps its identity when the run is moved.
  const std::string dir = context.campaign.dir_of(task) + "/";
  if (pattern.starts_with(dir)) pattern.erase(0, dir.size());
  while (pattern.starts_with("./")) pattern.erase(0, 2);

  CheckpointPlace place{.pattern = std::move(pattern)};
  if (const Text* ready = block.find("ready")) {
    place.marker_of = [context, &task, ready](const std::string& file) {
      return ready->render(WriterScope(context, task, file));
    };
  }
  return place;
}

}  // namespace muster::native
