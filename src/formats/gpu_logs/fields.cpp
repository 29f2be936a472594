#include "formats/gpu_logs/fields.h"

#include <algorithm>

#include <fmt/core.h>

#include "base/errors.h"
#include "base/strings.h"
#include "base/unicode.h"

namespace muster::gpu_logs {

Words split_words(std::string_view line, std::string_view separators) {
  Words words;
  for (size_t start = 0; (start = line.find_first_not_of(separators, start)) != kNowhere;) {
    const size_t end = std::min(line.find_first_of(separators, start), line.size());
    words.push_back(line.substr(start, end - start));
    start = end;
  }
  return words;
}

std::optional<int> parse_gpu_index(std::string_view text) {
  const int64_t number = parse_integer(text).value_or(-1);
  if (number < 0 || number > kLastGpuIndex) return std::nullopt;
  return static_cast<int>(number);
}

std::optional<int> parse_card_name(std::string_view text) {
  return text.starts_with("card") ? parse_gpu_index(text.substr(4)) : std::nullopt;
}

double parse_field(const Column& column, std::string_view text) {
  try {
    return parse_cell(column, trim(text));
  } catch (const Error& error) {
    throw Error(error.what(), "correct or remove this line");
  }
}

void require_same_host(std::string& known, std::string_view name) {
  if (known.empty()) known = name;
  if (name.empty() || name == known) return;
  throw Error(fmt::format("the log mixes the hosts '{}' and '{}', whose GPUs would be merged",
                          printable(known), printable(name)),
              "make a file for each host, with any header and that host's rows");
}

}  // namespace muster::gpu_logs
