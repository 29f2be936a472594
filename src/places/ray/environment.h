// Ray's address and token in this process's environment.
#pragma once

#include <string>
#include <string_view>

namespace muster::ray {

std::string address_in_environment();  // The one that `ray` would take. Empty if none is set.

// Without a user, a password and a query, any of which may be a secret.
std::string public_address(std::string_view address);

// Whether a variable of the submitting shell is kept from the jobs, and so from the run folder:
// whatever holds Ray's credentials, under any name, and what is about this machine.
bool stays_behind(std::string_view name);

}  // namespace muster::ray
