// Files as people save them.
#pragma once

#include <memory>
#include <string>

#include "base/diagnostics.h"

namespace muster {

// Turns a file's bytes into UTF-8 with '\n' line ends: drops a byte order mark, converts UTF-16 and
// UTF-32, and CRLF and CR. Throws InputError, with the line, for any other encoding and for binary
// data.
std::shared_ptr<const SourceFile> decode_source(std::string name, std::string bytes);

}  // namespace muster
