// One reader for each kind of log. Private to this module.
#pragma once

#include <memory>
#include <string>
#include <string_view>

#include "formats/gpu_logs/recorder.h"

namespace muster::gpu_logs {

class Format {
 public:
  virtual ~Format() = default;

  virtual std::string name() const = 0;

  // `line` is trimmed and not empty. Gives false for a line that is foreign to the format, such as
  // a title. Throws Error for a damaged row, and then records none of it.
  virtual bool read(std::string_view line, Recorder& recorder) = 0;

  // A line that is only a date gives the time of the rows below it.
  virtual void set_date(double /*time*/) {}
  virtual void finish(Recorder& /*recorder*/) {}
};

// Each gives null unless `line` can be the first of its format. That line has yet to be read().
std::unique_ptr<Format> recognise_boxed_table(std::string_view line);
std::unique_ptr<Format> recognise_wandb(std::string_view line);
std::unique_ptr<Format> recognise_header(std::string_view line);
// Throws Error for a row of figures if there are no `columns` to say what they are.
std::unique_ptr<Format> recognise_row(std::string_view line, const std::vector<Column>& columns);

}  // namespace muster::gpu_logs
