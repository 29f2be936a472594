// The files that commands write where -o says. A slip of the hand there must not cost a file, so
// only an earlier output of the same kind, or an empty file, is ever replaced.
#pragma once

#include <string>
#include <string_view>

#include "view/page/page.h"

namespace muster::cli {

enum class OutputKind { kPage, kChart, kArchive, kTrace };

// Throws UsageError unless such an output may be written to `path`, which is "-" for stdout.
void check_output_file(const std::string& path, OutputKind kind = OutputKind::kPage);

// Checks likewise, and writes in one step.
void write_output_file(const std::string& path, std::string_view text, OutputKind kind);

// The same for a page, and says so on stderr.
void write_page(const page::Page& page, const std::string& path);

}  // namespace muster::cli
