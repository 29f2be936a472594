// What an attempt's result came from, besides its command. A result is current only while all of
// this would be the same for a new attempt.
#pragma once

#include <compare>
#include <cstdint>
#include <map>
#include <string>
#include <string_view>
#include <vector>

namespace muster {

// The digests of files, by their paths as seen from the campaign's folder.
using Listing = std::map<std::string, uint64_t>;

std::string encode(const Listing& listing);  // A line "DIGEST PATH" for each file.
Listing decode_listing(std::string_view text);

// The files that both have, with different content. One that only one of them has is no difference.
std::vector<std::string> differences(const Listing& a, const Listing& b);

// Zero stands for "not known", and differs from nothing.
constexpr bool digests_differ(uint64_t a, uint64_t b) { return a != 0 && b != 0 && a != b; }

// `code`, `needs`, `results` and `stop_rule` are digests, and zero where they are not known.
struct Origin {
  uint64_t code = 0;       // Names a listing of the code: see probe/code/versions.h.
  uint64_t needs = 0;      // Which attempts of which other tasks the attempt used.
  uint64_t results = 0;    // What the attempt read of those tasks.
  uint64_t stop_rule = 0;  // Matters only if the `stop` rule ended the attempt.
  std::string files;       // A Listing of the files that the command names.
  uint64_t written = 0;    // A bit for each of `files` that turned out to be an output.
  // The attempt went on from files that an attempt of another origin had left.
  bool is_mixed = false;

  Listing inputs() const;  // `files` without the outputs.

  auto operator<=>(const Origin&) const = default;
};

// Why a finished task is out of date although its command is as it was.
struct Staleness {
  enum class Cause : uint8_t { kNone, kFile, kMixed, kNeeds, kResults, kStopRule, kInherited };

  Cause cause = Cause::kNone;
  std::string reason;  // For people.

  explicit operator bool() const { return cause != Cause::kNone; }
  bool operator==(const Staleness&) const = default;
};

}  // namespace muster
