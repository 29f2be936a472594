#pragma once

#include <string>

#include "formats/jube/results/sheet.h"

namespace muster::jube {

// Adds the rows to `table` in an SQLite file, all or none. A row replaces one with the same primary
// keys, and columns that the table lacks are added. Throws FatalError.
void add_to_database(const std::string& path, const std::string& table, const Sheet& sheet);

}  // namespace muster::jube
