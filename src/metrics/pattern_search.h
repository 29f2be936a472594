// Finds the matches of one pattern in a stream of lines. Private to this module.
#pragma once

#include <exception>
#include <string>
#include <string_view>

#include "metrics/series.h"
#include "text/regex.h"

namespace muster::metrics {

struct Pattern {
  // Throws TextError.
  explicit Pattern(std::string_view text);

  bool spans_lines;  // The pattern names a line end, or lets '.' match one.
  Regex regex;
};

class PatternSearch {
 public:
  // `pattern` must outlive the search.
  explicit PatternSearch(const Pattern& pattern) : pattern_(&pattern) {}

  // `lines` ends in '\n'.
  void feed(std::string_view lines, Series& series);
  void finish(Series& series);

 private:
  void search_each_line(std::string_view lines, Series& series);
  void search_window(bool finished, Series& series);
  bool has_given_up() const;
  void note_failure(const std::exception& error, Series& series);

  const Pattern* pattern_;
  int failures_ = 0;
  // For a pattern that spans lines: the stream's tail, and where in it the search goes on.
  std::string window_;
  size_t from_ = 0;
};

}  // namespace muster::metrics
