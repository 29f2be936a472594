#include "text/records.h"

#include <fmt/core.h>

#include "base/digest.h"
#include "base/strings.h"

namespace muster {
namespace {

constexpr size_t kSealLength = 9;

std::string seal_of(std::string_view line) { return fmt::format(" {:08x}", digest(line) >> 32); }

}  // namespace

std::optional<std::string_view> take_whole_line(std::string_view& text) {
  const size_t end = text.find('\n');
  if (end == kNowhere) return std::nullopt;
  const std::string_view line = text.substr(0, end);
  text.remove_prefix(end + 1);
  return line;
}

std::string sealed(const FieldWriter& fields) {
  return fields.line() + seal_of(fields.line()) + '\n';
}

std::optional<std::string_view> take_sealed_line(std::string_view& text) {
  std::string_view rest = text;
  const auto whole = take_whole_line(rest);
  if (!whole || whole->size() < kSealLength) return std::nullopt;
  const std::string_view line = whole->substr(0, whole->size() - kSealLength);
  if (!whole->ends_with(seal_of(line))) return std::nullopt;
  text = rest;
  return line;
}

}  // namespace muster
