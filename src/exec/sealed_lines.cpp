#include "exec/sealed_lines.h"

#include <fmt/core.h>

#include "base/digest.h"

namespace muster {
namespace {

constexpr size_t kChecksumLength = 8;

std::string checksum(std::string_view line) { return fmt::format("{:08x}", digest(line) >> 32); }

}  // namespace

std::string sealed(const FieldWriter& fields) {
  return fmt::format("{} {}\n", fields.line(), checksum(fields.line()));
}

std::optional<std::string_view> take_sealed_line(std::string_view& text) {
  const size_t end = text.find('\n');
  if (end == std::string_view::npos || end <= kChecksumLength) return std::nullopt;
  const std::string_view line = text.substr(0, end - kChecksumLength - 1);
  if (text.substr(line.size(), kChecksumLength + 1) != ' ' + checksum(line)) return std::nullopt;
  text.remove_prefix(end + 1);
  return line;
}

}  // namespace muster
