// Student's t distribution. The degrees of freedom are positive, and need not be whole.
#pragma once

namespace muster {

// The chance of a value at least as far from zero as `t`.
double two_sided_p(double t, double freedom);

// The `t` for which two_sided_p() is 5%.
double critical_t(double freedom);

}  // namespace muster
