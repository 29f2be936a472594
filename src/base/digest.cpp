#include "base/digest.h"

#include <charconv>

#define XXH_INLINE_ALL
#include <fmt/core.h>
#include <xxhash.h>

namespace muster {

uint64_t digest(std::string_view bytes, uint64_t seed) {
  return XXH3_64bits_withSeed(bytes.data(), bytes.size(), seed);
}

Key Key::of(std::string_view bytes) {
  const XXH128_hash_t hash = XXH3_128bits(bytes.data(), bytes.size());
  return {hash.high64, hash.low64};
}

Key Key::from_hex(std::string_view text) {
  Key key;
  if (text.size() != 32 || text.find_first_not_of("0123456789abcdef") != std::string_view::npos) {
    return key;
  }
  std::from_chars(text.begin(), text.begin() + 16, key.high, 16);
  std::from_chars(text.begin() + 16, text.end(), key.low, 16);
  return key;
}

std::string Key::hex() const { return fmt::format("{:016x}{:016x}", high, low); }

}  // namespace muster
