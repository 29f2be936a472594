// The values that one parameter takes.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "formats/native/description.h"

namespace muster::native {

class Choices {
 public:
  // Globs start from `home`. A repeated value is dropped with a warning. Throws Mistake.
  Choices(const ParamSpec& param, const python::Scope& scope, const std::string& home,
          Diagnostics& diagnostics);

  explicit Choices(python::Value only) : size_(1), listed_{std::move(only)} {}

  explicit Choices(std::vector<python::Value> listed)
      : size_(std::ssize(listed)), listed_(std::move(listed)) {}

  int64_t size() const { return size_; }
  python::Value operator[](int64_t index) const;

 private:
  void take_range(const ParamSpec& param, const python::Scope& scope);
  void take_glob(const ParamSpec& param, const python::Scope& scope, const std::string& home);
  void drop_repeats(const ParamSpec& param, Diagnostics& diagnostics);

  int64_t size_ = 0;
  std::vector<python::Value> listed_;

  // A range is never listed. It counts in units of 1 / scale_, so that 0.1 + 0.2 is 0.3.
  int64_t start_ = 0;
  int64_t stride_ = 1;
  int64_t scale_ = 1;
};

}  // namespace muster::native
