#include "formats/gpu_logs/line_reader.h"

#include <fcntl.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <cstring>

#include <fmt/core.h>

#include "base/errors.h"
#include "base/strings.h"

namespace muster::gpu_logs {
namespace {

constexpr size_t kLongestLine = 1 << 20;
constexpr size_t kLongestCharacter = 4;

[[noreturn]] void cannot_read(const std::string& path) {
  throw UsageError(fmt::format("cannot read '{}': {}", path, std::strerror(errno)));
}

// Removes the colour codes and unusual spaces of terminals, web pages and spreadsheets.
std::string plain_text_of(std::string_view line) {
  std::string plain;
  for (size_t code = 0; (code = line.find('\x1b')) != kNowhere;) {
    plain += line.substr(0, code);
    line.remove_prefix(code + 1);
    // A code ends with one character after its arguments: "[1;32m", or "(B" for a character set.
    const size_t last = line.starts_with('[') ? line.find_first_not_of("0123456789;?", 1)
                                              : line.find_first_not_of("()");
    line.remove_prefix(last == kNowhere ? line.size() : last + 1);
  }
  plain += line;
  std::erase(plain, '\x0f');  // Ends each colour under screen and tmux.
  for (const char* space : {"\u00A0", "\u2009", "\u202F"}) plain = replace_all(plain, space, " ");
  return plain;
}

}  // namespace

LineReader::LineReader(std::string path)
    : path_(std::move(path)), file_(os::try_open(path_, O_RDONLY)) {
  if (!file_) cannot_read(path_);
}

std::optional<std::string_view> LineReader::next() {
  size_t end = text_.find('\n', at_);
  while (end == std::string::npos) {
    text_.erase(0, std::exchange(at_, 0));
    const size_t searched = text_.size();
    if (searched > kLongestLine) {
      throw UsageError(fmt::format("{}:{}: this line is over 1 MiB long", path_, number_ + 1),
                       "a log is text, with a sample on each line");
    }
    if (!read_more()) {
      if (text_.empty()) return std::nullopt;
      lacks_line_end_ = true;
      text_ += '\n';
    }
    end = text_.find('\n', searched);
  }
  std::string_view line(text_.data() + at_, end - at_);
  at_ = end + 1;
  ++number_;
  // The mark may start any line, since logs are often several files joined.
  if (line.starts_with(kUtf8Mark)) line.remove_prefix(kUtf8Mark.size());
  if (is_plain_) return line;
  line_ = plain_text_of(line);
  return line_;
}

bool LineReader::read_more() {
  std::array<char, 1 << 16> buffer;
  ssize_t count = 0;
  while ((count = ::read(file_.get(), buffer.data(), buffer.size())) < 0) {
    if (errno != EINTR) cannot_read(path_);
  }
  bytes_.append(buffer.data(), static_cast<size_t>(count));
  if (!decoder_ && bytes_.size() >= 2) decoder_.emplace(encoding_by_mark(bytes_));
  std::string_view rest = bytes_;
  while (decoder_ && !rest.empty()) {
    take_text(decoder_->take(rest));
    if (rest.empty() || (count > 0 && rest.size() < kLongestCharacter)) break;
    rest.remove_prefix(1);  // Every name and number that matters is ASCII.
    take_text("?");
  }
  bytes_ = std::string(rest);
  return count > 0;
}

void LineReader::take_text(std::string_view text) {
  for (const char c : text) {
    if (static_cast<signed char>(c) < 0 || c == '\x1b') is_plain_ = false;
    if (c == '\0') continue;  // A crash leaves NULs where a write was lost.
    const bool ends_crlf = c == '\n' && after_return_;
    after_return_ = c == '\r';
    if (!ends_crlf) text_ += after_return_ ? '\n' : c;
  }
}

}  // namespace muster::gpu_logs
