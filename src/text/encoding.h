// Files as people save them.
#pragma once

#include <memory>
#include <string>
#include <string_view>

#include "base/diagnostics.h"

namespace muster {

// "UTF-16" for bytes that start with its mark, and otherwise "UTF-8".
const char* encoding_by_mark(std::string_view bytes);

// Turns a stream of bytes into UTF-8.
class Decoder {
 public:
  explicit Decoder(
      const char* encoding);  // By iconv's name. Throws FatalError if it has none such.

  // Takes from the front of `bytes` all up to the first fault, or to a character that is cut off.
  std::string take(std::string_view& bytes);

 private:
  std::shared_ptr<void> handle_;
};

// Turns a file's bytes into UTF-8 with '\n' line ends, and drops a byte order mark. Without an
// `encoding`, it goes by that mark. Throws InputError, with the line, for bytes that do not fit.
std::shared_ptr<const SourceFile> decode_source(std::string name, std::string_view bytes,
                                                const char* encoding = nullptr);

}  // namespace muster
