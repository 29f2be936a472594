// A file of sealed lines, to which one host appends while another reads on.
#pragma once

#include <functional>
#include <string>
#include <string_view>

#include "text/fields.h"

namespace muster {

// Once this returns, other hosts see the lines, and with `syncs` they survive a power cut. A line
// that an earlier writer has left torn does not spoil them. The file must exist.
void append_sealed(const std::string& path, std::string_view lines, bool syncs);

// Visits the lines from `offset` on, and advances that. Gives false if there is no such file. Stops
// at a gap, which NFS shows where a write has not arrived yet, unless a line of the kind
// `new_writer` follows.
bool read_sealed(const std::string& path, int64_t& offset, std::string_view new_writer,
                 const std::function<void(const FieldReader&)>& visit);

}  // namespace muster
