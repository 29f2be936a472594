// Batch systems that are known by a description.
#pragma once

#include <memory>
#include <optional>
#include <string>

#include "places/cluster/protocol/cluster.h"
#include "places/described/description.h"
#include "places/place.h"

namespace muster::described {

std::unique_ptr<Cluster> make_cluster(std::shared_ptr<const Description> description);
Place place(Description description);

// The name of the described cluster that a batch or a submission went to, if it went to one.
std::optional<std::string> cluster_of_batch(std::string_view batch);

// As Place::run_job, but without the description.
int run_job_of(const std::string& cluster, const std::string& folder, int index,
               const std::string& id);

}  // namespace muster::described
