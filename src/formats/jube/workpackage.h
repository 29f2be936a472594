// One step with one choice of parameters, and the `jube_` variables that go with it.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "formats/jube/benchmark.h"
#include "formats/jube/parameters.h"

namespace muster::jube {

using WorkpackageId = uint32_t;  // From 0, across all steps.

// One run of a benchmark.
struct Context {
  Benchmark benchmark;
  Tags tags;
  std::string home;     // Absolute.
  std::string run_dir;  // Absolute. The folder's name is the run's id.
  std::string start;    // In ISO form and local time.

  int64_t id() const;
};

struct Workpackage {
  WorkpackageId id = 0;
  size_t step = 0;
  int64_t iteration = 0;
  WorkpackageId first_sibling = 0;     // Shared by iterations that were made together.
  std::vector<WorkpackageId> parents;  // One for each step in `depends`, in that order.
  Bindings bindings;                   // Its own parameters, and those inherited.
  std::vector<std::string> uses;       // The names of its sets.
  std::string folder;                  // "000003_step", in the run's folder.
  std::string other_work_dir;          // The step's `work_dir`: absolute, or from the home.
};

std::string pad_id(int64_t id);  // "000003"
std::string dir_of(const Context& context, const Workpackage& workpackage);
std::string work_dir_of(const Context& context, const Workpackage& workpackage);

// Works out `folder` and `other_work_dir`.
void place(const Context& context, Workpackage& workpackage);

// What `$name` means in one workpackage. The constructor's arguments must outlive the scope.
class Scope {
 public:
  Scope(const Context& context, const Workpackage& workpackage, int cycle = 0)
      : context_(context), workpackage_(workpackage), cycle_(cycle) {}

  // The escaped value of `name`, so that a Scope serves as a Lookup.
  std::optional<std::string> operator()(std::string_view name) const;
  std::optional<std::string> variable(std::string_view name) const;

  std::string fill_in(std::string_view text) const { return jube::fill_in(text, *this); }
  // Throws Error, which names the condition.
  bool is_active(std::string_view condition) const;

  std::vector<std::string> variable_names() const;  // In JUBE's order.

 private:
  std::optional<std::string> benchmark_variable(std::string_view name) const;
  std::optional<std::string> workpackage_variable(std::string_view name) const;
  std::string exports(bool as_commands) const;

  const Context& context_;
  const Workpackage& workpackage_;
  int cycle_;
};

Type type_of_variable(std::string_view name);

}  // namespace muster::jube
