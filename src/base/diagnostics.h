// Mistakes in the user's files, collected so that they can be shown together.
#pragma once

#include <exception>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include <fmt/core.h>

namespace muster {

struct SourceFile {
  std::string name;  // As the user wrote it.
  std::string text;  // UTF-8, with lines that end in '\n'.
};

// A stretch of a file, in bytes. A span without a file points nowhere in particular.
struct SourceSpan {
  std::shared_ptr<const SourceFile> file;
  size_t offset = 0;
  size_t length = 0;

  // Narrows the span of a value to the bytes [from, from + count) of `value`, its decoded text.
  // Quotes, escapes and indentation make the two differ, so this looks for the piece in the
  // source, and gives the whole span where it is not found.
  SourceSpan narrowed(std::string_view value, size_t from, size_t count) const;
};

struct Diagnostic {
  enum class Severity { kWarning, kError };

  Severity severity;
  SourceSpan span;
  std::string message;
  std::string advice;

  Diagnostic& hint(std::string text) {
    advice = std::move(text);
    return *this;
  }
};

class Diagnostics {
 public:
  // The returned reference is valid until the next error() or warning().
  template <typename... Args>
  Diagnostic& error(const SourceSpan& span, fmt::format_string<Args...> format, Args&&... args) {
    return add(Diagnostic::Severity::kError, span,
               fmt::format(format, std::forward<Args>(args)...));
  }

  template <typename... Args>
  Diagnostic& warning(const SourceSpan& span, fmt::format_string<Args...> format, Args&&... args) {
    return add(Diagnostic::Severity::kWarning, span,
               fmt::format(format, std::forward<Args>(args)...));
  }

  bool has_errors() const { return has_errors_; }
  // With `severity` in place of their own, if that is given.
  void add_all(const Diagnostics& others, std::optional<Diagnostic::Severity> severity = {}) {
    for (const Diagnostic& other : others.all())
      add(severity.value_or(other.severity), other.span, other.message).hint(other.advice);
  }

  const std::vector<Diagnostic>& all() const { return all_; }

  // All diagnostics in file order, each with its place, the source line, a caret and its hint.
  std::string render(bool colour = false) const;

  // Throws InputError if there is any error.
  void throw_if_errors() const;

 private:
  // Keeps only the first error and the first warning at one place, since a mistake in a step would
  // otherwise be reported for each of its tasks.
  Diagnostic& add(Diagnostic::Severity severity, const SourceSpan& span, std::string message);

  std::vector<Diagnostic> all_;
  Diagnostic discarded_{};
  bool has_errors_ = false;
  bool overflowed_ = false;
};

// The user's input has mistakes, and nothing has run.
class InputError : public std::exception {
 public:
  explicit InputError(Diagnostics diagnostics) : diagnostics_(std::move(diagnostics)) {}

  const char* what() const noexcept override { return "the input has mistakes"; }
  const Diagnostics& diagnostics() const { return diagnostics_; }

 private:
  Diagnostics diagnostics_;
};

}  // namespace muster
