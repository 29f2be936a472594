#include "text/encoding.h"

#include <algorithm>
#include <array>
#include <optional>
#include <string_view>

#include "base/unicode.h"

namespace muster {
namespace {

using namespace std::string_view_literals;

constexpr std::string_view kUtf8Mark = "\xEF\xBB\xBF";
constexpr const char* kSaveAsUtf8 = "save the file as UTF-8";

struct WideEncoding {
  std::string_view name;
  std::string_view mark;  // The byte order mark, which is one code unit long.
  bool big_endian;
};

// UTF-32 comes first, since its little-endian mark starts with that of UTF-16.
constexpr std::array<WideEncoding, 4> kWideEncodings{{{"UTF-32", "\xFF\xFE\0\0"sv, false},
                                                      {"UTF-32", "\0\0\xFE\xFF"sv, true},
                                                      {"UTF-16", "\xFF\xFE", false},
                                                      {"UTF-16", "\xFE\xFF", true}}};

std::optional<char32_t> take_unit(std::string_view& bytes, const WideEncoding& encoding) {
  const size_t width = encoding.mark.size();
  if (bytes.size() < width) return std::nullopt;
  char32_t unit = 0;
  for (size_t i = 0; i < width; ++i) {
    unit = unit << 8 | static_cast<unsigned char>(bytes[encoding.big_endian ? i : width - 1 - i]);
  }
  bytes.remove_prefix(width);
  return unit;
}

std::optional<char32_t> take_wide_character(std::string_view& bytes, const WideEncoding& encoding) {
  const std::optional<char32_t> first = take_unit(bytes, encoding);
  if (!first || *first > 0x10FFFF) return std::nullopt;
  if (*first < 0xD800 || *first > 0xDFFF) return first;
  const char32_t second = take_unit(bytes, encoding).value_or(0);
  if (*first > 0xDBFF || second < 0xDC00 || second > 0xDFFF) return std::nullopt;
  return 0x10000 + ((*first - 0xD800) << 10) + (second - 0xDC00);
}

struct Conversion {
  std::string text;  // Up to the first fault.
  bool complete = true;
};

Conversion convert(std::string_view bytes, const WideEncoding& encoding) {
  Conversion result;
  while (result.complete && !bytes.empty()) {
    const std::optional<char32_t> character = take_wide_character(bytes, encoding);
    if (character) append_utf8(result.text, *character);
    result.complete = character.has_value();
  }
  return result;
}

// Nearly any bytes can be read as UTF-16, but only the right reading has line ends and ASCII.
bool is_plausible_text(std::string_view text) {
  const size_t ascii = std::ranges::count_if(text, [](char c) { return (c & 0x80) == 0; });
  const bool has_lines = text.find_first_of("\r\n") != std::string_view::npos;
  return text.find('\0') == std::string_view::npos &&
         ascii * (has_lines ? 8 : 2) >= count_characters(text);
}

void unify_line_ends(std::string& text) {
  if (text.find('\r') == std::string::npos) return;
  size_t kept = 0;
  char previous = 0;
  for (const char c : text) {
    if (c != '\n' || previous != '\r') text[kept++] = c == '\r' ? '\n' : c;
    previous = c;
  }
  text.resize(kept);
}

std::shared_ptr<const SourceFile> make_source(std::string name, std::string text) {
  unify_line_ends(text);
  return std::make_shared<const SourceFile>(SourceFile{std::move(name), std::move(text)});
}

[[noreturn]] void refuse(const SourceSpan& span, std::string_view message, std::string hint) {
  Diagnostics diagnostics;
  diagnostics.error(span, "{}", message).hint(std::move(hint));
  throw InputError(std::move(diagnostics));
}

// Empty where the bytes are in none of the wide encodings.
std::optional<std::string> from_wide(const std::string& name, std::string_view bytes) {
  for (const WideEncoding& encoding : kWideEncodings) {
    if (!bytes.starts_with(encoding.mark)) continue;
    Conversion result = convert(bytes.substr(encoding.mark.size()), encoding);
    if (result.complete) return std::move(result.text);
    const auto file = make_source(name, result.text + "\uFFFD");
    refuse({file, file->text.size() - "\uFFFD"sv.size(), 1},
           fmt::format("the file is in {}, but is damaged or cut short here", encoding.name),
           kSaveAsUtf8);
  }
  if (bytes.find('\0') == std::string_view::npos) return std::nullopt;
  for (const WideEncoding& encoding : kWideEncodings) {
    Conversion result = convert(bytes, encoding);
    if (result.complete && is_plausible_text(result.text)) return std::move(result.text);
  }
  return std::nullopt;
}

void require_utf8_text(const std::shared_ptr<const SourceFile>& file) {
  const std::string_view text = file->text;
  if (text.starts_with("PK\3\4") || text.starts_with("\xD0\xCF\x11\xE0")) {
    refuse({file, 0, 1}, "this is a binary file, such as a workbook or an archive, and not text",
           "from a spreadsheet, save it as 'CSV UTF-8'");
  }
  if (const size_t nul = text.find('\0'); nul != std::string_view::npos) {
    refuse({file, nul, 1}, "the file has a NUL byte, so it is binary data and not text",
           "check that this is the file you meant; if it is, remove the byte");
  }
  for (std::string_view rest = text; !rest.empty();) {
    const size_t offset = text.size() - rest.size();
    if (take_character(rest)) continue;
    refuse({file, offset, 1},
           "this is not UTF-8; the file may be in Latin-1, Windows-1252, GBK or the like",
           fmt::format("{}, or convert it: iconv -f WINDOWS-1252 -t UTF-8", kSaveAsUtf8));
  }
}

}  // namespace

std::shared_ptr<const SourceFile> decode_source(std::string name, std::string bytes) {
  if (std::optional<std::string> text = from_wide(name, bytes)) bytes = std::move(*text);
  if (bytes.starts_with(kUtf8Mark)) bytes.erase(0, kUtf8Mark.size());
  auto file = make_source(std::move(name), std::move(bytes));
  require_utf8_text(file);
  return file;
}

}  // namespace muster
