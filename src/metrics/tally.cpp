#include "metrics/tally.h"

#include <algorithm>

namespace muster {

void Tally::add(double value, std::optional<double> x) {
  if (kept_.size() >= most_kept_) {
    for (std::vector<double>* values : {&kept_, &xs_}) {
      for (size_t i = 0; i < values->size() / 2; ++i) (*values)[i] = (*values)[2 * i];
      values->resize(values->size() / 2);
    }
    stride_ *= 2;
  }
  if ((count_++ & (stride_ - 1)) == 0) {
    kept_.push_back(value);
    if (x) xs_.push_back(*x);
  }

  last_ = value;
  min_ = std::fmin(min_, value);
  max_ = std::fmax(max_, value);
  sum_ += value;
  const double distance = value - mean_;
  mean_ += distance / static_cast<double>(count_);
  squares_ += distance * (value - mean_);
}

void Tally::append(const Tally& later, double shift) {
  if (later.count_ == 0) return;
  kept_.insert(kept_.end(), later.kept_.begin(), later.kept_.end());
  for (const double x : later.xs_) xs_.push_back(x + shift);
  stride_ = std::max(stride_, later.stride_);

  const auto before = static_cast<double>(count_);
  count_ += later.count_;
  const double share = static_cast<double>(later.count_) / static_cast<double>(count_);
  const double distance = later.mean_ - mean_;
  last_ = later.last_;
  min_ = std::fmin(min_, later.min_);
  max_ = std::fmax(max_, later.max_);
  sum_ += later.sum_;
  mean_ += distance * share;
  squares_ += later.squares_ + distance * distance * before * share;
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
