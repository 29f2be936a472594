// An element's attributes as values. A bad one is reported, and stands for the default.
#pragma once

#include <string>
#include <vector>

#include "formats/jube/benchmark.h"

namespace muster::jube {

class AttributeReader {
 public:
  AttributeReader(const Element& element, Diagnostics& diagnostics)
      : element_(element), diagnostics_(diagnostics) {}

  std::string text() const;  // The element's own text, trimmed.
  std::string required(std::string_view name) const;
  std::string identifier() const;  // The `name`, which `$` must be able to refer to.
  std::string separator() const;
  Type type() const;
  bool flag(std::string_view name, bool otherwise = false) const;
  int count(std::string_view name, int least, int otherwise) const;

  // The value's place among `choices`. The first choice is the default.
  size_t choice(std::string_view name, const std::vector<std::string>& choices) const;

 private:
  const Element& element_;
  Diagnostics& diagnostics_;
};

}  // namespace muster::jube
