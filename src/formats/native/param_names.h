// From the names that a file gives its parameters to those by which expressions know them.
#pragma once

#include <string>
#include <string_view>

#include "formats/native/description.h"

namespace muster::native {

// Whether a program could have an option of this name: "batch-size", "+trainer.epochs",
// "db/engine".
bool is_option_name(std::string_view spelling);

// What expressions call such an option: "batch_size", "trainer.epochs", "db_engine". Other text
// comes back unchanged.
std::string param_name_of(std::string_view spelling);

// Whether `reference` is to muster.flags or to muster.overrides.
bool means_all_params(const python::Reference& reference);

// Gives the parameters their names and their `uses`, once all of them have been read.
void settle_param_names(Description& description);

// Lets `reference` decide how the column of a table that it means is written: in which letter case,
// and whether with the dots of its heading.
void match_column(ParamSpec& table, const python::Reference& reference);

}  // namespace muster::native
