// Attempts as the fields of a line.
#pragma once

#include "model/progress.h"
#include "text/fields.h"

namespace muster {

void write_start(FieldWriter& fields, const AttemptStarted& start);  // Omits the supervisor.
AttemptStarted read_start(const FieldReader& fields);

void write_end(FieldWriter& fields, const AttemptEnded& end);
AttemptEnded read_end(const FieldReader& fields);

}  // namespace muster
