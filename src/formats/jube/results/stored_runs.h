// workpackages.xml: how JUBE stores a run, and what Muster writes for scripts that read it.
#pragma once

#include <memory>
#include <string>

#include "formats/jube/run/run.h"

namespace muster::jube {

// Opens a run that Muster or JUBE wrote. Changes nothing. Throws FatalError or InputError.
std::unique_ptr<Run> open_any_run(const std::string& run_dir);

// Brings workpackages.xml and the timestamps up to date.
void publish(const Run& run);

}  // namespace muster::jube
