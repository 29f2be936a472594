// The normal and the beta distribution.
#pragma once

namespace muster {

double normal_probability(double x);         // Of a value below `x`, for the standard normal law.
double normal_quantile(double probability);  // The inverse, for a probability above 0 and below 1.

double beta_probability(double x, double a, double b);  // Of a value below `x`, from 0 to 1.
double beta_quantile(double probability, double a, double b);

double log_beta(double a, double b);
// beta_probability(), for a caller that knows `rest`, which is 1 - x, more exactly.
double incomplete_beta(double x, double rest, double a, double b);

}  // namespace muster
