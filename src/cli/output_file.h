// The files that commands write where -o says. A mistyped path must not cost a file, so only an
// earlier output of the same kind, or an empty file, is ever replaced.
#pragma once

#include <string>
#include <string_view>

#include "view/page/page.h"

namespace muster::cli {

enum class OutputKind { kPage, kChart, kArchive, kTrace };

// Throws UsageError unless an output of `kind` may be written to `path`, which is "-" for stdout.
void check_output_file(const std::string& path, OutputKind kind = OutputKind::kPage);

// Calls check_output_file(), and then writes `text` in one step.
void write_output_file(const std::string& path, std::string_view text, OutputKind kind);

// Writes `page` with write_output_file(), and says on stderr where the page is.
void write_page(const page::Page& page, const std::string& path);

}  // namespace muster::cli
