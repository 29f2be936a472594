#include "probe/code/versions.h"

#include <algorithm>

#include <fmt/core.h>

#include "base/digest.h"
#include "os/file.h"
#include "os/path.h"
#include "probe/provenance/facts.h"

namespace muster {

uint64_t CodeVersions::id_of(const Listing& listing) {
  return listing.empty() ? 0 : digest(encode(listing));
}

uint64_t CodeVersions::save(const Listing& listing) {
  const uint64_t id = id_of(listing);
  if (id == 0 || os::exists(path_of(id))) return id;
  os::make_folders(os::parent_of(path_of(id)));
  os::replace_file(path_of(id), encode(listing));
  listings_.erase(id);
  return id;
}

const Listing& CodeVersions::listing(uint64_t id) {
  const auto [place, is_new] = listings_.try_emplace(id);
  if (is_new) place->second = decode_listing(os::read_file(path_of(id)).value_or(""));
  return place->second;
}

std::string CodeVersions::label(uint64_t id) {
  if (id == 0) return "";
  const auto [place, is_new] = labels_.try_emplace(id, fmt::format("{:08x}", id >> 32));
  if (!is_new || listing(id).empty()) return place->second;
  const Listing& files = listing(id);
  const auto same = std::ranges::find_if(
      labelled_, [&](const auto& other) { return differences(files, other.second).empty(); });
  if (same == labelled_.end()) return labelled_.emplace_back(place->second, files).first;
  same->second.insert(files.begin(), files.end());
  return place->second = same->first;
}

std::string CodeVersions::path_of(uint64_t id) const {
  return fmt::format("{}/code-{:016x}", provenance_folder(run_dir_), id);
}

}  // namespace muster
