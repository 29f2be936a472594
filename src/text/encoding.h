// Decoding text files, in whichever encoding people save them.
#pragma once

#include <memory>
#include <string>
#include <string_view>

#include "base/diagnostics.h"

namespace muster {

inline constexpr std::string_view kUtf8Mark = "\xEF\xBB\xBF";

// "UTF-16" for bytes that start with its mark, and otherwise "UTF-8".
const char* encoding_by_mark(std::string_view bytes);

// Turns a stream of bytes into UTF-8.
class Decoder {
 public:
  explicit Decoder(
      const char* encoding);  // Takes iconv's name. Throws FatalError for an unknown one.

  // Decodes and removes the front of `bytes`, up to the first invalid or cut-off character.
  std::string take(std::string_view& bytes);

 private:
  std::shared_ptr<void> handle_;
};

// Turns a file's bytes into UTF-8 with '\n' line ends, and drops a byte order mark. Without an
// `encoding`, the mark decides. Throws InputError, with the line, for bytes that do not fit.
std::shared_ptr<const SourceFile> decode_source(std::string name, std::string_view bytes,
                                                const char* encoding = nullptr);

}  // namespace muster
