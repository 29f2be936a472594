#include "metrics/tally.h"

namespace muster {

void Tally::add(double value) {
  if (!keeps_all_ && kept_.size() == kMostKept) {
    for (size_t i = 0; i < kMostKept / 2; ++i) kept_[i] = kept_[2 * i];
    kept_.resize(kMostKept / 2);
    stride_ *= 2;
  }
  if ((count_++ & (stride_ - 1)) == 0) kept_.push_back(value);

  last_ = value;
  min_ = std::fmin(min_, value);
  max_ = std::fmax(max_, value);
  sum_ += value;
  const double distance = value - mean_;
  mean_ += distance / static_cast<double>(count_);
  squares_ += distance * (value - mean_);
}

std::optional<double> Tally::reduce(Reduce how) const {
  if (stride_ == 1) return muster::reduce(kept_, how);
  const auto count = static_cast<double>(count_);
  switch (how) {
    case Reduce::kLast: return last_;
    case Reduce::kMin: return min_;
    case Reduce::kMax: return max_;
    case Reduce::kMean: return sum_ / count;
    case Reduce::kSum: return sum_;
    case Reduce::kCount: return count;
    case Reduce::kStd: return std::sqrt(squares_ / (count - 1));
    case Reduce::kFirst:
    case Reduce::kMedian: break;
  }
  return muster::reduce(kept_, how);
}

}  // namespace muster
