#include "model/campaign.h"

namespace muster {

KindIndex Campaign::intern(Kind kind) {
  kind.id = Digester()
                .add(steps[kind.step].name)
                .add(kind.request.cpus)
                .add(kind.request.memory.count)
                .add(kind.request.ports)
                .add(kind.request.exclusive ? 1 : 0)
                .add(kind.time_limit.value_or(Duration(-1)).count())
                .add(kind.retries)
                .add(kind.priority)
                .add(digest_of(kind.metrics))
                .value();
  const auto [place, is_new] = kind_by_id_.emplace(kind.id, kinds.size());
  if (is_new) kinds.push_back(std::move(kind));
  return place->second;
}

uint64_t digest_of(const std::vector<MetricSpec>& metrics) {
  Digester digester;
  for (const MetricSpec& metric : metrics) {
    digester.add(metric.name).add(metric.pattern).add(metric.json).add(metric.file);
    digester.add(metric.unit).add(name_of(metric.reduce));
  }
  return digester.value();
}

}  // namespace muster
