// Logs of GPU use, and the advice on them.
#include "formats/gpu_logs/gpu_log.h"

#include <algorithm>

#include "advice/log_advice.h"
#include "advice/openpai.h"
#include "fuzz/harness.h"

namespace muster::fuzz {

void try_input(std::string_view input) {
  std::optional<std::string> columns;
  if (input.starts_with("--columns=")) columns = take_until(input, '\n').substr(10);
  const GpuLog log = read_gpu_log(write_scratch_file("log", input), columns);
  require(std::ranges::is_sorted(log.trace.gpus, {}, &GpuTrace::index), "the GPUs are in order");
  const LogAdvice advice = advise_on_log(log.trace, log.context);
  for (const Remark& remark : advice.remarks()) remark.finding.prize_text();
  advice.empty_times();
  openpai::advice_from(openpai::take_poll(log.trace), log.trace);
}

}  // namespace muster::fuzz
