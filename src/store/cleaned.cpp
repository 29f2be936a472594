#include "store/cleaned.h"

#include "os/file.h"
#include "os/path.h"
#include "text/records.h"

namespace muster {

std::string encode(const Cleaning& cleaning) {
  FieldWriter fields("cleaned");
  fields.integer("at", cleaning.at.time_since_epoch().count()).text("user", cleaning.user);
  fields.integer("bytes", cleaning.size.count).integer("more", cleaning.lacks_names ? 1 : 0);
  for (const std::string& name : cleaning.names) fields.text("name", name);
  return sealed(fields);
}

std::optional<Cleaning> read_cleaning(const std::string& folder) {
  constexpr size_t kLongestMark = 1 << 20;
  const std::string path = os::join_path(folder, kCleanedMark);
  if (!os::is_regular(path)) return std::nullopt;
  const std::string text = os::read_file(path, kLongestMark).value_or("");
  std::string_view rest = text;
  const auto line = take_sealed_line(rest);
  if (!line) return Cleaning{.lacks_names = true};
  const FieldReader fields(*line);
  const std::vector<std::string> names = fields.texts("name");
  return Cleaning{.at = Timestamp(Duration(fields.get<int64_t>("at"))),
                  .user = fields.text("user"),
                  .size = {fields.get<int64_t>("bytes")},
                  .names = {names.begin(), names.end()},
                  .lacks_names = fields.get<bool>("more")};
}

}  // namespace muster
