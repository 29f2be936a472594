// A run's history, and the columns of the database that it rebuilds.
#include "store/history.h"

#include <fmt/core.h>

#include "fuzz/harness.h"
#include "store/store_reader.h"

namespace muster::fuzz {
namespace {

// No mutation would hit on a checksum, so a line "#" becomes a commit of those before it.
std::string with_commits(std::string_view input) {
  std::string text;
  uint64_t checksum = 0;
  for (int64_t commits = 0; !input.empty();) {
    const std::string_view line = take_until(input, '\n');
    if (line == "#") {
      ++commits;
      text += fmt::format("commit number={} sum={}\n", commits,
                          static_cast<int64_t>(std::exchange(checksum, 0) + commits));
    } else {
      checksum = extend_checksum(checksum, line);
      text.append(line) += '\n';
    }
  }
  return text;
}

}  // namespace

void try_input(std::string_view input) {
  const RunFolder folder(scratch());
  folder.create();
  write_scratch_file(".muster/history", with_commits(input));
  StoreReader reader = StoreReader::open(folder);
  reader.run();
  reader.kinds();
  reader.checkpoints();
  reader.for_recent_successes([](const std::string&, const Params&, Duration) {});
  reader.for_each_task(StoreReader::Detail::kCommand, [&](TaskRecord& task) {
    identity_of(task.step, task.params);
    reader.attempts_up_to(task.id, task.progress.serial);
  });
}

}  // namespace muster::fuzz
