#pragma once

#include <bit>
#include <cstring>
#include <string_view>

namespace muster::logs {

// `bytes` must hold the whole number.
template <typename Number>
Number little_endian(std::string_view bytes) {
  static_assert(std::endian::native == std::endian::little);
  Number number{};
  std::memcpy(&number, bytes.data(), sizeof(number));
  return number;
}

}  // namespace muster::logs
