// The lines of a submit file.
#pragma once

#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "base/diagnostics.h"

namespace muster::htcondor {

struct Line {
  std::string text;
  SourceSpan span;
  // A comment that ends a continuation. HTCondor adds its last character to the line.
  std::optional<SourceSpan> stray_comment;

  // Of `part`, which must be a view into `text`.
  SourceSpan span_of(std::string_view part) const;
};

class Lines {
 public:
  explicit Lines(std::shared_ptr<const SourceFile> file) : file_(std::move(file)) {}

  // Trimmed, and with its continuations. Comments are passed over, but not empty lines.
  std::optional<Line> next();
  std::optional<Line> next_as_it_is();

 private:
  std::shared_ptr<const SourceFile> file_;
  size_t at_ = 0;
};

}  // namespace muster::htcondor
