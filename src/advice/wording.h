// Amounts as findings give them.
#pragma once

#include <cstdint>
#include <string>

#include "model/trace.h"

namespace muster::advice {

inline constexpr double kMibPerGib = 1024;

std::string size_text(double mib);                           // "3.1 GiB"
std::string size_out_of(double used_mib, double total_mib);  // "3.1 of 24 GiB"
std::string time_text(double seconds);                       // "5m07s"
std::string number_word(int number);                         // "four", "12"

// How long `trace` lasts. Empty if the trace has no times, or nonsensical ones.
std::optional<double> length_of(const Trace& trace);
std::string length_text(const Trace& trace);

// What to reserve for a peak: a fifth more, rounded up to whole GiB.
int64_t gib_to_reserve(double peak_mib);

}  // namespace muster::advice
