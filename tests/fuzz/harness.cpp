#include "fuzz/harness.h"

#include <algorithm>
#include <cstdint>
#include <cstdlib>

#include "base/errors.h"
#include "fuzz/confinement.h"
#include "os/file.h"
#include "os/path.h"
#include "scratch_folder.h"

namespace muster::fuzz {

void require(bool is_kept, std::string_view promise) {
  if (is_kept) return;
  fmt::print(stderr, "broken promise: {}\n", promise);
  std::abort();
}

void check(const Diagnostics& diagnostics) {
  for (const Diagnostic& diagnostic : diagnostics.all()) {
    const SourceSpan& span = diagnostic.span;
    require(!diagnostic.message.empty(), "a diagnostic has a message");
    require(!span.file || span.offset <= span.file->text.size(), "a diagnostic is in its file");
  }
  require(diagnostics.render().empty() == diagnostics.all().empty(), "diagnostics are shown");
}

bool succeeds(const std::function<void()>& work) {
  try {
    work();
    return true;
  } catch (const InputError& error) {
    require(error.diagnostics().has_errors(), "a refusal names a mistake");
    check(error.diagnostics());
  } catch (const Error& error) {
    require(*error.what() != '\0', "a refusal has a message");
  }
  return false;
}

std::string_view take_until(std::string_view& input, char separator) {
  const std::string_view taken = input.substr(0, input.find(separator));
  input.remove_prefix(std::min(taken.size() + 1, input.size()));
  return taken;
}

const std::string& scratch() {
  static const ScratchFolder folder;
  static const std::string path = os::real_path(folder.path());
  return path;
}

std::string write_scratch_file(std::string_view name, std::string_view bytes) {
  std::string path = os::join_path(scratch(), name);
  os::make_folders(os::parent_of(path));
  os::remove_file(path);  // Some file systems flush a file that is overwritten.
  os::write_file(path, bytes);
  return path;
}

}  // namespace muster::fuzz

// NOLINTNEXTLINE(readability-identifier-naming)
extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  using namespace muster::fuzz;
  const Confinement confinement(scratch());
  succeeds([&] { try_input({reinterpret_cast<const char*>(data), size}); });
  return 0;
}
