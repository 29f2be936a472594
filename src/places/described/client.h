// Calls the commands of a described cluster. These block, and never throw for an answer.
#pragma once

#include "places/cluster/protocol/cluster.h"
#include "places/described/description.h"

namespace muster::described {

Receipt submit_jobs(const Description& description, const Delivery& delivery,
                    const std::stop_token& stop);
Report list_jobs(const Description& description, const std::vector<Question>& questions,
                 const std::stop_token& stop);
bool cancel_jobs(const Description& description, const std::vector<std::string>& ids,
                 const std::stop_token& stop);

}  // namespace muster::described
