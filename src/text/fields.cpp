#include "text/fields.h"

#include <charconv>

#include "base/strings.h"

namespace muster {
namespace {

std::string unescape(std::string_view escaped) {
  std::string text;
  text.reserve(escaped.size());
  for (size_t at = 0; at < escaped.size(); ++at) {
    unsigned char byte = escaped[at];
    if (byte == '%' && at + 2 < escaped.size()) {
      std::from_chars(&escaped[at + 1], &escaped[at + 2] + 1, byte, 16);
      at += 2;
    }
    text += static_cast<char>(byte);
  }
  return text;
}

}  // namespace

FieldWriter& FieldWriter::text(std::string_view name, std::string_view value) {
  (line_ += ' ').append(name) += '=';
  constexpr std::string_view kDigits = "0123456789abcdef";
  size_t copied = 0;
  for (size_t at = 0; at < value.size(); ++at) {
    const auto byte = static_cast<unsigned char>(value[at]);
    if (byte > ' ' && byte != '%') continue;
    line_.append(value, copied, at - copied).append({'%', kDigits[byte >> 4], kDigits[byte & 15]});
    copied = at + 1;
  }
  line_.append(value, copied);
  return *this;
}

FieldWriter& FieldWriter::integer(std::string_view name, std::optional<int64_t> value) {
  return value ? text(name, std::to_string(*value)) : *this;
}

FieldReader::FieldReader(std::string_view line) {
  const std::vector<std::string_view> words = split(line, ' ');
  kind_ = words.front();
  fields_.reserve(words.size());
  for (const std::string_view word : words) {
    const size_t equals = word.find('=');
    if (equals != std::string_view::npos) {
      fields_.emplace_back(word.substr(0, equals), word.substr(equals + 1));
    }
  }
}

std::string FieldReader::text(std::string_view name) const {
  for (const auto& [key, value] : fields_) {
    if (key == name) return unescape(value);
  }
  return "";
}

std::vector<std::string> FieldReader::texts(std::string_view name) const {
  std::vector<std::string> values;
  for (const auto& [key, value] : fields_) {
    if (key == name) values.push_back(unescape(value));
  }
  return values;
}

std::optional<int64_t> FieldReader::integer(std::string_view name) const {
  return parse_integer(text(name));
}

}  // namespace muster
