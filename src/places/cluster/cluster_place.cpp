#include "places/cluster/cluster_place.h"

#include <unistd.h>

#include <algorithm>

#include <fmt/core.h>

#include "base/strings.h"
#include "os/folder_entries.h"
#include "os/path.h"
#include "places/cluster/cluster_executor.h"
#include "places/cluster/job/job.h"
#include "places/cluster/protocol/mailbox.h"

namespace muster {
namespace {

// What the cluster itself has written about the jobs is kept.
void clear_away_jobs(const Cluster& cluster, const std::string& jobs_folder) {
  for (const std::string& name : os::list_folder(jobs_folder)) {
    const std::string path = os::join_path(jobs_folder, name);
    if (os::is_symlink(path)) continue;
    if (!os::is_folder(path)) os::remove_file(path);
    if (!os::is_folder(path) || !cluster.has_batch(name)) continue;
    // A job that starts late finds no manifest, and so never looks for the rest.
    os::remove_file(path + "/manifest");
    for (const std::string& file : os::list_folder(path)) {
      const std::string inner = os::join_path(path, file);
      const bool tells_something = file.ends_with(".log") && os::size_of(inner) > 0;
      if (!tells_something && !cluster.keeps(SubmissionFolder(path), file)) os::remove_file(inner);
    }
    ::rmdir(path.c_str());
  }
  ::rmdir(jobs_folder.c_str());
}

}  // namespace

Place cluster_place(const MakeCluster& make_cluster) {
  const std::shared_ptr<const Cluster> cluster = make_cluster();
  return {.name = cluster->name(),
          .open =
              [=](const ExecutorContext& context) {
                return std::make_unique<ClusterExecutor>(make_cluster(), context);
              },
          .has_task = [=](const TaskRecord& task) { return cluster->has_batch(task.batch); },
          .title = cluster->title(),
          .is_queue = true,
          .make_cluster = make_cluster,
          .clear_away =
              [=](const std::string& run_dir) {
                os::remove_tree(workers_folder(run_dir, cluster->name()));
                clear_away_jobs(*cluster, jobs_folder(run_dir));
              },
          .run_job = [=](const std::string& folder, int index,
                         const std::string& id) { return run_job(*cluster, folder, index, id); }};
}

void refuse_own_setting(std::span<const KeyHint> own, const std::string& key) {
  const auto found = std::ranges::find(own, key, &KeyHint::first);
  if (found == own.end()) return;
  throw Error(fmt::format("Muster sets '{}' itself", key), std::string(found->second));
}

bool is_setting_name(std::string_view key, char joiner) {
  return !key.empty() &&
         std::ranges::all_of(key, [&](char c) { return is_word_character(c) || c == joiner; });
}

}  // namespace muster
