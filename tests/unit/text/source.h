// Source files made from literals.
#pragma once

#include <memory>
#include <string>

#include "base/diagnostics.h"

namespace muster {

inline std::shared_ptr<const SourceFile> source_of(std::string text) {
  return std::make_shared<const SourceFile>(SourceFile{"in", std::move(text)});
}

inline std::string text_at(const SourceSpan& span) {
  return span.file->text.substr(span.offset, span.length);
}

}  // namespace muster
