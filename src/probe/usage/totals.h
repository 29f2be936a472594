#pragma once

#include <ctime>

#include "model/usage.h"
#include "os/accounts.h"

namespace muster {

// This process's CPU time. Unlike the clock, it does not grow with the machine's load.
inline Duration own_cpu_time() { return Duration(std::clock() * (1'000'000 / CLOCKS_PER_SEC)); }

// The figures that are exact however short a command was.
inline Usage usage_from(const os::Accounts& accounts) {
  const auto mebibytes = [](Bytes bytes) { return static_cast<double>(bytes.count) / (1 << 20); };
  Usage usage;
  usage.set(Usage::kUserSeconds, to_seconds(accounts.user));
  usage.set(Usage::kSystemSeconds, to_seconds(accounts.system));
  usage.set(Usage::kPeakMemory, mebibytes(accounts.largest_resident));
  usage.set(Usage::kRead, mebibytes(accounts.read));
  usage.set(Usage::kWritten, mebibytes(accounts.written));
  return usage;
}

}  // namespace muster
