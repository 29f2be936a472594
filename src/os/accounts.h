// What the kernel has counted for the children that have been waited for.
#pragma once

#include <sys/resource.h>

#include <algorithm>

#include "base/units.h"

namespace muster::os {

struct Accounts {
  Duration user{};
  Duration system{};
  Bytes largest_resident;  // Of any one process.
  Bytes read;
  Bytes written;

  void add(const rusage& usage) {
    constexpr int64_t kBlock = 512;
    user += std::chrono::seconds(usage.ru_utime.tv_sec) + Duration(usage.ru_utime.tv_usec);
    system += std::chrono::seconds(usage.ru_stime.tv_sec) + Duration(usage.ru_stime.tv_usec);
    largest_resident = std::max(largest_resident, Bytes{usage.ru_maxrss * 1024});
    read += Bytes{usage.ru_inblock * kBlock};
    written += Bytes{usage.ru_oublock * kBlock};
  }
};

}  // namespace muster::os
