// When to call a cluster next.
#pragma once

#include <algorithm>
#include <optional>

#include "base/units.h"

namespace muster {

class Pace {
 public:
  // Without `poll`, queries start out frequent, for quick word of mistakes, and grow rare.
  explicit Pace(std::optional<Duration> poll) : poll_(poll) {}

  Instant next_query() const { return asked_ + query_gap_; }
  void submitted(Instant now) {
    sent_ = now;
    send_gap_ = {};
    if (asked_ == Instant()) queried(now, true);
  }
  void queried(Instant now, bool has_answered) {
    asked_ = now;
    usual_gap_ = poll_.value_or(std::clamp(2 * usual_gap_, kFirstGap, kUsualGap));
    const Duration longest = poll_ ? 8 * *poll_ : kLongestGap;
    query_gap_ = has_answered ? usual_gap_ : std::clamp(2 * query_gap_, usual_gap_, longest);
  }
  void query_at_once() { query_gap_ = {}; }
  // Something has happened that only the cluster can explain.
  void hasten_query() {
    if (poll_) return;
    usual_gap_ = {};
    query_gap_ = std::min(query_gap_, kFirstGap);
  }

  // Tasks that become ready one by one are still sent together.
  Instant next_batch() const { return sent_ + kGathering; }
  Instant next_send() const { return sent_ + send_gap_; }
  void held_off(Instant now) {
    sent_ = now;
    send_gap_ = std::clamp(2 * send_gap_, std::min(kFirstGap, poll_.value_or(kFirstGap)),
                           2 * poll_.value_or(kUsualGap));
  }
  // A job has left, so there may be room for another.
  void hasten_send() { send_gap_ = std::min(send_gap_, kRefillGap); }

 private:
  static constexpr Duration kFirstGap = std::chrono::seconds(2);
  static constexpr Duration kUsualGap = std::chrono::seconds(30);
  static constexpr Duration kLongestGap = std::chrono::minutes(2);
  static constexpr Duration kGathering = std::chrono::seconds(1);
  static constexpr Duration kRefillGap = std::chrono::seconds(5);

  std::optional<Duration> poll_;
  Instant asked_;
  Duration usual_gap_{};
  Duration query_gap_{};
  Instant sent_;
  Duration send_gap_{};
};

}  // namespace muster
