#include "text/encoding.h"

#include <iconv.h>

#include "base/errors.h"
#include "base/strings.h"

namespace muster {
namespace {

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

[[noreturn]] void refuse(const SourceSpan& span, std::string_view message, std::string hint) {
  Diagnostics diagnostics;
  diagnostics.error(span, "{}", message).hint(std::move(hint));
  throw InputError(std::move(diagnostics));
}

}  // namespace

const char* encoding_by_mark(std::string_view bytes) {
  return bytes.starts_with("\xFF\xFE") || bytes.starts_with("\xFE\xFF") ? "UTF-16" : "UTF-8";
}

Decoder::Decoder(const char* encoding) {
  iconv_t handle = ::iconv_open("UTF-8", encoding);
  if (reinterpret_cast<intptr_t>(handle) == -1)
    throw FatalError(fmt::format("this system cannot read {}", encoding), "save the file as UTF-8");
  handle_ = {handle, ::iconv_close};
}

std::string Decoder::take(std::string_view& bytes) {
  std::string text(2 * bytes.size(), '\0');  // Enough even for Latin-1.
  char* in = const_cast<char*>(bytes.data());
  char* out = text.data();
  size_t left = bytes.size();
  size_t room = text.size();
  if (left > 0) ::iconv(handle_.get(), &in, &left, &out, &room);
  bytes.remove_prefix(bytes.size() - left);
  text.resize(text.size() - room);
  return text;
}

std::shared_ptr<const SourceFile> decode_source(std::string name, std::string_view bytes,
                                                const char* encoding) {
  if (encoding == nullptr) encoding = encoding_by_mark(bytes);
  const bool is_workbook = bytes.starts_with("PK\3\4") || bytes.starts_with("\xD0\xCF\x11\xE0");
  std::string text = Decoder(encoding).take(bytes);
  if (text.starts_with(kUtf8Mark)) text.erase(0, kUtf8Mark.size());
  unify_line_ends(text);
  const size_t end = text.size();
  if (!bytes.empty()) text += "\uFFFD";
  auto file = std::make_shared<const SourceFile>(SourceFile{std::move(name), std::move(text)});

  if (is_workbook) {
    refuse({file, 0, 1}, "this is a binary file, such as a workbook or an archive, and not text",
           "from a spreadsheet, save it as 'CSV UTF-8'");
  }
  if (const size_t nul = file->text.find('\0'); nul != kNowhere) {
    refuse({file, nul, 1},
           "the file has a NUL byte, so it is binary data, or UTF-32, or UTF-16 without its mark",
           "check that this is the file you meant; if it is, save it as UTF-8");
  }
  if (bytes.empty()) return file;
  refuse({file, end, 1},
         encoding == std::string_view("UTF-8")
             ? "this is not UTF-8; the file may be in Latin-1, Windows-1252, GBK or the like"
             : fmt::format("the file is in {}, but is damaged or cut short here", encoding),
         "save the file as UTF-8, or convert it: iconv -f WINDOWS-1252 -t UTF-8");
}

}  // namespace muster
