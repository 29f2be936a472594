#include "places/ray/failure.h"

#include <algorithm>

#include "base/strings.h"
#include "probe/provenance/secrets.h"

namespace muster::ray {
namespace {

constexpr size_t kLongestException = 300;

// What the last exception says. A server's own traceback is quoted in its client's.
std::string last_exception(const os::Answer& answer) {
  const std::string text = without_secrets(answer.err);
  std::string_view found;
  for (const std::string_view line : split(text, '\n')) {
    const size_t colon = line.find(": ");
    const std::string_view name = line.substr(0, colon);
    if (colon != kNowhere && name.find(' ') == kNowhere &&
        (name.ends_with("Error") || name.ends_with("Exception")))
      found = line.substr(colon + 2);
  }
  // Long advice follows the first sentence.
  found = trim(found.substr(0, std::min(found.find(". "), kLongestException)));
  while (found.ends_with('.')) found.remove_suffix(1);
  return found.empty() ? without_secrets(answer.complaint()) : std::string(found);
}

}  // namespace

Failure failure_in(const os::Answer& answer) {
  using Kind = Failure::Kind;
  if (!answer.exit_code) return {Kind::kNoAnswer, "'ray' gave no answer"};
  const auto has = [&](std::string_view part) { return answer.err.find(part) != kNowhere; };
  const auto kind = [&] {
    if (has("AuthenticationError") || has("401 Client Error") || has("403 Client Error"))
      return Kind::kNoEntry;
    if (has("already exists. Please use a different submission_id")) return Kind::kDuplicate;
    if (has("status code 404: Job ")) return Kind::kNoSuchJob;
    if (has("Failed to connect to ") || has("Could not find any running Ray") ||
        has("waiting for GCS") || has("client connection timeout") || has("No available agent"))
      return Kind::kNoRay;
    if (has("status code 400") || has("Usage: ") || has("Failed to parse headers"))
      return Kind::kBadRequest;
    if (has("status code 5") || has(" Server Error") || has("ConnectionError"))
      return Kind::kNoAnswer;
    return Kind::kOther;
  }();
  return {kind, last_exception(answer)};
}

}  // namespace muster::ray
