// From a file to configurations: one benchmark each, with all that it takes from elsewhere put in.
// A run folder keeps its configuration as configuration.xml, in the form that JUBE gives it.
#pragma once

#include <string>
#include <vector>

#include "formats/jube/library.h"

namespace muster::jube {

struct Configuration {
  Element benchmark;
  Tags tags;
  std::string home;                // The definition's folder. Absolute.
  std::vector<std::string> files;  // The files that the configuration was made from.
};

// One for each selected benchmark. Warnings go to `diagnostics`. Throws InputError or UsageError.
std::vector<Configuration> configure(const std::string& file, const Choices& choices,
                                     Diagnostics& diagnostics);

// `run_dir` is absolute. Loading throws FatalError or InputError.
Configuration load_configuration(const std::string& run_dir);
std::string configuration_text(const Configuration& configuration, const std::string& run_dir);
std::string configuration_path(const std::string& run_dir);

// Replaces the patterns, analysers and results of `configuration` by those of `newer`.
void take_analysis(Configuration& configuration, const Configuration& newer);

// Whether `a` and `b` would run the same commands, however they analyse the output.
bool runs_alike(const Configuration& a, const Configuration& b);

}  // namespace muster::jube
