#include "places/described/job_ids.h"

#include <set>

#include <fmt/core.h>

#include "base/strings.h"
#include "os/process.h"

namespace muster::described {

std::string_view job_number(std::string_view id) {
  return id.substr(0, id.find_first_not_of("0123456789"));
}

std::string_view without_index(std::string_view id) { return id.substr(0, id.find('.')); }

std::string array_id(const Description& description, std::string_view number) {
  return std::string(number) + description.array.suffix;
}

std::string element_id(std::string_view array, int job) {
  return fmt::format("{}.{}", array, job + 1);
}

std::vector<std::string> words_for_ids(const Description& description,
                                       const std::vector<std::string>& ids) {
  const std::set<std::string_view> all(ids.begin(), ids.end());
  std::vector<std::string> words;
  for (const std::string_view id : all) {
    const std::string_view whole = without_index(id);
    if (whole == id) {
      words.emplace_back(id);
    } else if (!all.contains(whole)) {
      const Values values = values_for_element(job_number(id), id.substr(whole.size() + 1));
      for (std::string& word : description.array.element.with(values))
        words.push_back(std::move(word));
    }
  }
  return words;
}

Values values_for_user() {
  static const std::string user = os::user_name();
  return {{"user", python::Value::string(user)}};
}

Values values_for_job(std::string_view id) {
  Values values = values_for_user();
  values["id"] = python::Value::string(std::string(id));
  return values;
}

Values values_for_element(std::string_view number, std::string_view index) {
  return {{"id", python::Value::string(std::string(number))},
          {"index", python::Value::from_plain(index)}};
}

}  // namespace muster::described
