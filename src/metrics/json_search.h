// Finds JSON among a program's other output, and values in it. Private to this module.
#pragma once

#include <functional>
#include <string>
#include <string_view>

#include "metrics/series.h"
#include "text/json.h"

namespace muster::metrics {

constexpr size_t kLargestDocument = 8 << 20;

// Follows brackets from line to line, to tell where a JSON value ends without parsing it.
class BracketTracker {
 public:
  enum class State { kOpen, kClosed, kNotJson };

  // The first line must start with a bracket. kClosed: only spaces follow the matching bracket.
  State feed(std::string_view line);

 private:
  size_t depth_ = 0;
  char previous_ = ',';  // The last character that was not a space.
};

// Picks out what may be a JSON object or array, on one line or on several. An object may have any
// text before it on its first line.
class DocumentFinder {
 public:
  using Receiver = std::function<void(std::string_view document)>;

  // `lines` ends in '\n'. Gives false if a document was passed over for its size.
  bool feed(std::string_view lines, const Receiver& receive);
  void abandon(const Receiver& receive);  // Call when the stream has ended.

 private:
  void start(std::string_view line, const Receiver& receive);

  std::string open_;  // The lines of a document that has not ended yet.
  BracketTracker tracker_;
  bool too_large_ = false;  // The open document is only followed to its end, and not kept.
};

// A quick test that saves parsing: false only if `document` cannot have anything at `path`.
bool may_have_path(std::string_view document, std::string_view path);

// Adds the numbers at `path`, and says whether there is such a path.
bool collect(const Json& json, std::string_view path, Series& series);

}  // namespace muster::metrics
