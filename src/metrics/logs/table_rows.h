// The rows of a log in CSV, one line at a time. Private to this module.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "metrics/logs/rows.h"

namespace muster::logs {

// Passes over title rows, and takes a header that comes again, as after a restart.
class TableRows {
 public:
  struct Line {
    std::optional<Row> row;
    std::string fault;  // Such as "3 cells for 5 columns". The row may still have other values.
  };

  Line take(std::string_view line);

 private:
  bool take_header(std::string_view line);

  std::vector<std::string> header_;
  char separator_ = ',';
  bool has_rows_ = false;
};

}  // namespace muster::logs
