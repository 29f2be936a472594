// What a second `muster run` and a runner read of each other: the lock, the request and the answer.
#include "cli/run_request.h"
#include "engine/feed_answer.h"
#include "fuzz/harness.h"
#include "store/holder.h"

namespace muster::fuzz {

void try_input(std::string_view input) {
  require(Holder::decode(input).inbox.find('/') == std::string::npos, "an inbox's name is no path");
  succeeds([&] { cli::options_for_request(std::string(input), {}); });
  const FeedAnswer answer = decode_feed_answer(input);
  const FeedAnswer again = decode_feed_answer(encode(answer));
  require(again.verdict == answer.verdict && again.selected == answer.selected &&
              again.warnings.size() == answer.warnings.size(),
          "an answer survives being written");
  decode_run_end(input);
}

}  // namespace muster::fuzz
