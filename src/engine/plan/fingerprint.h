// Sums up what a task would run, so that a finished task can be told from a stale one.
#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "base/digest.h"
#include "model/campaign.h"
#include "model/command.h"
#include "probe/file_digests.h"

namespace muster {

struct Fingerprint {
  uint64_t value = 0;
  std::optional<std::string> missing_input;
};

// Digests a command's arguments, variables and working folder. The digest stays the same when the
// campaign and its run are moved.
Digester digest_command(const Campaign& campaign, const Command& command);

// A fingerprint covers a previewed command and the content of its inputs. At load, each input is
// looked at once, however many tasks read it. At a start it is looked at again, since earlier tasks
// may have written the inputs.
Fingerprint fingerprint_at_load(const Campaign& campaign, const Command& preview,
                                FileDigests& files);
Fingerprint fingerprint_at_start(const Campaign& campaign, const Command& preview,
                                 FileDigests& files);

}  // namespace muster
