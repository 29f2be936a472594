// What `&name;` stands for in one XML file.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <string_view>

#include "base/diagnostics.h"

namespace muster::jube {

struct EntityReference {
  size_t begin = 0;
  size_t end = 0;
  std::string_view name;
};

// Appends `text` with the likes of "&amp;" and "&#10;" decoded, up to the first reference to one of
// the file's own entities, and gives that reference. An '&' that starts no reference stays.
std::optional<EntityReference> decode_up_to_entity(std::string_view text, std::string& out);

class Entities {
 public:
  // `doctype` is what stands between "<!DOCTYPE" and its '>'.
  void declare(std::string_view doctype);

  // The entity's replacement, which may hold references and markup. `depth` counts the entities
  // around it. Throws InputError for an unknown or external entity, or for too much expansion.
  const std::string& use(std::string_view name, const SourceSpan& span, size_t depth);

 private:
  std::map<std::string, std::optional<std::string>, std::less<>> texts_;  // Nothing if external.
  size_t used_bytes_ = 0;
};

}  // namespace muster::jube
