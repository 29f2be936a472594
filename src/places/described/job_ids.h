// Whatever a system writes, Muster calls a job "7", an array "7" and the description's suffix, and
// an array's third job that and ".3". So a dot divides them as it does for every Cluster.
#pragma once

#include <string>
#include <vector>

#include "places/described/description.h"

namespace muster::described {

std::string_view job_number(std::string_view id);  // The leading digits.
std::string_view without_index(std::string_view id);
std::string array_id(const Description& description, std::string_view number);
std::string element_id(std::string_view array, int job);  // Muster counts jobs from 0.

// The system's own words for these ids, without those of jobs whose whole array is among them.
// Throws Error.
std::vector<std::string> words_for_ids(const Description& description,
                                       const std::vector<std::string>& ids);

// For the holes of commands.
Values values_for_user();
Values values_for_job(std::string_view id);
Values values_for_element(std::string_view number, std::string_view index);

}  // namespace muster::described
