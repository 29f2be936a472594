#include "model/origin.h"

#include <charconv>

#include <fmt/core.h>

#include "base/strings.h"

namespace muster {

std::string encode(const Listing& listing) {
  std::string text;
  for (const auto& [path, digest] : listing) text += fmt::format("{:x} {}\n", digest, path);
  return text;
}

Listing decode_listing(std::string_view text) {
  Listing listing;
  for (const std::string_view line : split(text, '\n')) {
    const size_t blank = line.find(' ');
    if (blank == kNowhere) continue;
    std::from_chars(line.data(), &line[blank], listing[std::string(line.substr(blank + 1))], 16);
  }
  return listing;
}

std::vector<std::string> differences(const Listing& a, const Listing& b) {
  std::vector<std::string> paths;
  for (const auto& [path, digest] : a) {
    const auto other = b.find(path);
    if (other != b.end() && other->second != digest) paths.push_back(path);
  }
  return paths;
}

Listing Origin::inputs() const {
  Listing listing = decode_listing(files);
  uint64_t bits = written;
  for (auto file = listing.begin(); file != listing.end(); bits >>= 1) {
    file = (bits & 1) != 0 ? listing.erase(file) : std::next(file);
  }
  return listing;
}

}  // namespace muster
