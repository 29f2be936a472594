// What a folder holds.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace muster::os {

// At most `limit` of the names in a folder, in no order. None if it cannot be read.
std::vector<std::string> list_folder(const std::string& path, size_t limit = SIZE_MAX);
// Like list_folder(), but throws rather than miss a name. A folder that is absent has no names.
std::vector<std::string> list_whole_folder(const std::string& path);

struct FolderEntry {
  enum class Type { kFile, kFolder, kLink, kOther };

  std::string name;
  Type type = Type::kOther;
};

// Like list_folder(), with types that cost no call for each name.
std::vector<FolderEntry> folder_entries(const std::string& path, size_t limit);

// Whether all that the folder holds is empty files. Quick where those are few.
bool has_only_empty_files(const std::string& path);

// When the file was created, by the clock of its file system. Nothing where that does not say.
std::optional<int64_t> born_ns(const std::string& path);

}  // namespace muster::os
