// One line of named fields: the form of journals, of orders to supervisors, and of lock files.
//
//   end task=12 serial=1 ending=exited reason=exit%20code%201
//
// Any bytes survive. A reader passes over fields that it does not know.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace muster {

class FieldWriter {
 public:
  explicit FieldWriter(std::string_view kind) {
    line_.reserve(256);
    line_ = kind;
  }

  FieldWriter& text(std::string_view name, std::string_view value);
  FieldWriter& integer(std::string_view name, std::optional<int64_t> value);  // Omitted if empty.

  const std::string& line() const { return line_; }  // Without a line end.

 private:
  std::string line_;
};

// Reads a line that a FieldWriter wrote. Keeps views into `line`.
class FieldReader {
 public:
  explicit FieldReader(std::string_view line);

  std::string_view kind() const { return kind_; }
  std::string text(std::string_view name) const;  // Empty if the field is absent.
  std::vector<std::string> texts(std::string_view name) const;
  std::optional<int64_t> integer(std::string_view name) const;

  template <typename Integer>
  Integer get(std::string_view name) const {
    return static_cast<Integer>(integer(name).value_or(0));
  }

 private:
  std::string_view kind_;
  std::vector<std::pair<std::string_view, std::string_view>> fields_;
};

}  // namespace muster
