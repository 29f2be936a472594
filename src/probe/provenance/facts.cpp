#include "probe/provenance/facts.h"

#include <fcntl.h>

#include <algorithm>

#include "base/strings.h"
#include "os/file.h"
#include "os/path.h"
#include "text/json.h"

namespace muster {

void Facts::add(std::string name, std::string_view value) {
  if (!trim(value).empty()) values.emplace_back(std::move(name), trim(value));
}

std::string Facts::find(std::string_view name) const {
  const auto found = std::ranges::find(values, name, &Variables::value_type::first);
  return found != values.end() ? found->second : "";
}

std::string provenance_folder(const std::string& run_dir) {
  return run_dir + "/.muster/provenance";
}

std::string launches_file(const std::string& run_dir) {
  return provenance_folder(run_dir) + "/launches.jsonl";
}

// Each host has its own file, since appending from several is not safe on NFS.
std::string machine_file(const std::string& run_dir, const std::string& host) {
  return provenance_folder(run_dir) + "/host-" + replace_all(host, "/", "_") + ".jsonl";
}

std::vector<Facts> read_facts(const std::string& path) {
  std::vector<Facts> all;
  const std::string text = os::read_file(path).value_or("");
  for (const std::string_view line : split(text, '\n')) {
    const std::optional<Json> json = parse_json(line);
    const Json* time = json ? json->find("time") : nullptr;
    if (time == nullptr) continue;
    Facts& facts = all.emplace_back(Facts{Timestamp(Duration(time->integer()))});
    for (size_t i = 0; i < json->keys.size(); ++i) facts.add(json->keys[i], json->items[i].text);
  }
  return all;
}

void append_facts(const std::string& path, const Facts& facts) {
  os::make_folders(os::parent_of(path));
  const os::Fd file = os::open_file(path, O_RDWR | O_CREAT | O_APPEND);
  const int64_t size = os::size_of(file.get());
  const bool is_torn = size > 0 && os::read_at(file.get(), size - 1, 1) != "\n";
  std::string line = is_torn ? "\n" : "";
  JsonWriter json(line);
  json.begin_object().key("time").integer(facts.at.time_since_epoch().count());
  for (const auto& [name, value] : facts.values) json.key(name).string(value);
  json.end_object();
  os::write_to(file, line + "\n", path);
}

}  // namespace muster
