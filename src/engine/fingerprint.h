// Sums up what a task would run, so that a finished task can be told from a stale one.
#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "model/campaign.h"
#include "model/command.h"
#include "probe/file_digests.h"

namespace muster {

struct Fingerprint {
  uint64_t value = 0;
  std::optional<std::string> missing_input;
};

// A fingerprint covers a previewed command's arguments, variables and working folder, and the
// content of its inputs. It stays the same when the campaign and its run are moved.
class Fingerprinter {
 public:
  explicit Fingerprinter(const Campaign& campaign) : campaign_(campaign) {}

  // Looks at each input once, however many tasks read it.
  Fingerprint at_load(const Command& preview);
  // Looks again, since earlier tasks may have written the inputs.
  Fingerprint at_start(const Command& preview);

 private:
  Fingerprint take(const Command& preview, bool look_again);

  const Campaign& campaign_;
  FileDigests files_;
};

}  // namespace muster
