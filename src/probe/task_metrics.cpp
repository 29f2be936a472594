#include "probe/task_metrics.h"

#include <fcntl.h>

#include <algorithm>

#include <fmt/core.h>

#include "model/campaign.h"
#include "os/path.h"

namespace muster {
namespace {

constexpr int64_t kChunk = 256 << 10;
constexpr size_t kMostPlans = 256;

}  // namespace

MetricPlan::MetricPlan(std::vector<MetricSpec> metrics)
    : specs(std::move(metrics)), digest(digest_of(specs)) {
  std::map<std::string, std::vector<size_t>> by_file;
  for (size_t i = 0; i < specs.size(); ++i) by_file[specs[i].file].push_back(i);
  for (const auto& [file, places] : by_file) {
    std::vector<MetricSpec> group;
    for (const size_t place : places) group.push_back(specs[place]);
    const MetricPatterns patterns(group);
    sources.push_back({file.empty() ? "stdout.log" : file, places, patterns});
    if (file.empty()) sources.push_back({"stderr.log", places, patterns});
  }
}

std::shared_ptr<const MetricPlan> MetricPlans::plan_for(const std::vector<MetricSpec>& metrics) {
  if (plans_.size() > kMostPlans) plans_.clear();  // Every task may have patterns of its own.
  auto& plan = plans_[digest_of(metrics)];
  if (!plan) plan = std::make_shared<MetricPlan>(metrics);
  return plan;
}

MetricReader::MetricReader(std::shared_ptr<const MetricPlan> plan, std::string dir)
    : plan_(std::move(plan)),
      dir_(std::move(dir)),
      values_(plan_->specs.size()),
      problems_(plan_->specs.size()) {}

bool MetricReader::advance(size_t bytes) {
  for (size_t read = 0; source_ < plan_->sources.size() && read < bytes;) {
    if (!scanner_) open_source();
    const std::string chunk = os::read_at(file_.get(), offset_, std::min(size_ - offset_, kChunk));
    if (scanner_) scanner_->feed(chunk);
    offset_ += std::ssize(chunk);
    read += chunk.size();
    if (chunk.empty()) close_source();
  }
  return source_ == plan_->sources.size();
}

void MetricReader::open_source() {
  const MetricPlan::Source& source = plan_->sources[source_];
  offset_ = size_ = 0;
  if (std::ranges::all_of(source.metrics,
                          [&](size_t metric) { return values_[metric].has_value(); })) {
    return;
  }
  // Opening a pipe would otherwise wait for a writer.
  file_ = os::try_open(os::join_path(dir_, source.file), O_RDONLY | O_NONBLOCK);
  const auto status = os::status_of(file_.get());
  if (status && status->is_regular) {
    size_ = status->size;
    scanner_.emplace(source.patterns);
    return;
  }
  for (const size_t metric : source.metrics) {
    problems_[metric] = fmt::format("there is no file '{}' in the task's folder", source.file);
  }
}

void MetricReader::close_source() {
  const MetricPlan::Source& source = plan_->sources[source_++];
  if (!scanner_) return;
  scanner_->finish();
  for (size_t i = 0; i < source.metrics.size(); ++i) {
    const size_t metric = source.metrics[i];
    if (values_[metric]) continue;
    if (!scanner_->series(i).empty()) {
      values_[metric] = reduce(scanner_->series(i), plan_->specs[metric].reduce);
    }
    if (!scanner_->problem(i).empty()) problems_[metric] = scanner_->problem(i);
  }
  scanner_.reset();
}

MetricValues MetricReader::finish() {
  advance(SIZE_MAX);
  MetricValues result{.specs = plan_->digest};
  for (size_t i = 0; i < values_.size(); ++i) {
    const MetricSpec& spec = plan_->specs[i];
    const auto value = values_[i] || !problems_[i].empty() ? values_[i] : reduce({}, spec.reduce);
    if (value) result.found.push_back({spec.name, *value});
    if (!problems_[i].empty()) {
      result.problems.push_back(fmt::format("{}: {}", spec.name, problems_[i]));
    }
  }
  return result;
}

}  // namespace muster
