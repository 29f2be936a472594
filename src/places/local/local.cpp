#include "places/local/local.h"

#include "probe/provenance/record.h"
#include "worker/host.h"

namespace muster {
namespace {

constexpr std::string_view kName = "local";

bool takes_tasks(const PlaceOptions& options) {
  return options.place == nullptr || options.place->name == kName;
}

GpuOptions gpu_options_of(const PlaceOptions& options) {
  GpuOptions gpus = options.gpus;
  gpus.leaves_cards_alone = !takes_tasks(options);
  return gpus;
}

class LocalExecutor : public HostExecutor {
 public:
  explicit LocalExecutor(const ExecutorContext& context)
      : HostExecutor(context.journals, context.campaign, gpu_options_of(context.options),
                     context.observer),
        context_(context) {}

  void describe(Capacity& capacity) override {
    HostExecutor::describe(capacity);
    capacity.hint_for_more_nodes = "run it on a cluster, with --on slurm";
  }

  void begin() override {
    HostExecutor::begin();
    if (takes_tasks(context_.options)) record_machine(context_.run_dir);
  }

 private:
  const ExecutorContext& context_;
};

}  // namespace

Place local_place() {
  return {
      .name = std::string(kName),
      .open =
          [](const ExecutorContext& context) { return std::make_unique<LocalExecutor>(context); },
      .has_task = [](const TaskRecord& task) { return task.batch.empty(); },
      .title = "this machine"};
}

}  // namespace muster
