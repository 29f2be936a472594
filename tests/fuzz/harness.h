// What the fuzz targets share.
#pragma once

#include <functional>
#include <string>
#include <string_view>

#include "base/diagnostics.h"

namespace muster::fuzz {

// Each target defines this. It may refuse the input as Muster does, by InputError or Error. Any
// other exception is a finding. It cannot start a process, or open anything outside scratch().
void try_input(std::string_view input);

// Makes it a finding if the promise is not kept.
void require(bool is_kept, std::string_view promise);

// Requires that each has a message and lies within its file, and that they can be shown.
void check(const Diagnostics& diagnostics);

// Gives false if `work` refuses its input.
bool succeeds(const std::function<void()>& work);

// Removes the text up to the first `separator` from `input`, and gives it.
std::string_view take_until(std::string_view& input, char separator);

// A folder that lasts as long as the process.
const std::string& scratch();
std::string write_scratch_file(std::string_view name, std::string_view bytes);  // Gives its path.

}  // namespace muster::fuzz
