// The keys under `slurm:` in a campaign and in the user's config file.
#pragma once

#include <string>
#include <string_view>

namespace muster::slurm {

inline constexpr const char* kName = "slurm";

// The long name of an option of sbatch: "--mail_type" gives "mail-type", and "-p" gives
// "partition". Throws as Place::setting_key does.
std::string setting_key(std::string_view written);

}  // namespace muster::slurm
