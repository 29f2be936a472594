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

  // Empty if what has been read so far turned out to be no log of GPUs.
  virtual std::string name() const = 0;

  // `line` is trimmed and not empty. Gives false for a line that is foreign to the format, such as
  // a title. Throws Error for a damaged row, and then records none of it.
  virtual bool read(std::string_view line, Recorder& recorder) = 0;

  // Whether `line` is for read(), however much it looks like a date.
  virtual bool claims(std::string_view /*line*/) const { return false; }
  // Whether "10:00:05,12" or "1740823205" could be a row.
  virtual bool has_rows_like_times() const { return false; }

  // A line that is only a date or a time starts a round. `time` is NaN until one has given a time.
  virtual void set_date(double /*time*/) {}
  // Such a line may also name the machine. Throws Error for a second machine.
  virtual void set_host(std::string_view /*name*/) {}

  virtual void lose_last_line() {}  // Comes before finish() if the last line was damaged.
  virtual void finish(Recorder& /*recorder*/) {}
};

// Each gives null unless `line` can be the first of its format. That line has yet to be read().
std::unique_ptr<Format> recognise_boxed_table(std::string_view line);
std::unique_ptr<Format> recognise_gpustat(std::string_view line);
std::unique_ptr<Format> recognise_json(std::string_view line);
std::unique_ptr<Format> recognise_pmon(std::string_view line);
std::unique_ptr<Format> recognise_rocm_smi(std::string_view line);
std::unique_ptr<Format> recognise_header(std::string_view line);
// `columns` are those that the user has named.
std::unique_ptr<Format> recognise_row(std::string_view line, const std::vector<Column>& columns);

// What a line would hold as a row of a table. Both are 0 for a line that can be no such row.
struct RowShape {
  size_t cells = 0;
  size_t figures = 0;
};
RowShape shape_as_row(std::string_view line);

}  // namespace muster::gpu_logs
