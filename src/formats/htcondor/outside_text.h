// The text that `include` and `queue ... from` bring in.
#pragma once

#include <memory>
#include <string>
#include <string_view>

#include "base/diagnostics.h"

namespace muster::htcondor {

// Both start from `folder`. They throw Mistake at `span`, or InputError for what is not text.
std::shared_ptr<const SourceFile> read_text(std::string_view path, const std::string& folder,
                                            const SourceSpan& span);
std::shared_ptr<const SourceFile> output_of(std::string_view command, const std::string& folder,
                                            const SourceSpan& span);

}  // namespace muster::htcondor
