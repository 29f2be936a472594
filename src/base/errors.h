// The two ways in which a command ends early. A task that fails is an event, not an exception.
#pragma once

#include <stdexcept>
#include <string>
#include <utility>

namespace muster {

class Error : public std::runtime_error {
 public:
  explicit Error(const std::string& message, std::string hint = {})
      : std::runtime_error(message), hint_(std::move(hint)) {}

  // What the user could try. May be empty.
  const std::string& hint() const { return hint_; }

 private:
  std::string hint_;
};

// The user asked for something that makes no sense, and nothing has run.
class UsageError : public Error {
 public:
  using Error::Error;
};

// Muster cannot go on: the run is in use, a system call failed, the store is damaged.
class FatalError : public Error {
 public:
  using Error::Error;
};

// A write found no room: a full disk, a quota or a limit on file size.
class DiskFullError : public FatalError {
 public:
  explicit DiskFullError(const std::string& message)
      : FatalError(message, "make room, then run the same command again; finished tasks are kept") {
  }
};

// A mistake inside a short text, such as an expression or a pattern. The caller knows where the
// text came from, and turns the error into a diagnostic.
class TextError : public Error {
 public:
  TextError(const std::string& message, std::string hint, size_t offset, size_t length = 1)
      : Error(message, std::move(hint)), offset_(offset), length_(length) {}

  size_t offset() const { return offset_; }
  size_t length() const { return length_; }

 private:
  size_t offset_;
  size_t length_;
};

}  // namespace muster
