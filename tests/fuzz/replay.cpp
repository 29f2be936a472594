// Takes libFuzzer's place in ordinary builds: gives a target each file of a folder.
#include <cstdint>

#include "fuzz/harness.h"
#include "os/file.h"
#include "os/folder_entries.h"
#include "os/path.h"

// NOLINTNEXTLINE: the name is libFuzzer's.
extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size);

int main(int argc, char** argv) {
  using namespace muster;
  const auto names = os::list_folder(argc == 2 ? argv[1] : "");
  fuzz::require(!names.empty(), "the argument is a folder of inputs");
  for (const std::string& name : names) {
    fmt::print(stderr, "{}\n", name);
    const auto bytes = os::read_file(os::join_path(argv[1], name));
    fuzz::require(bytes.has_value(), "an input can be read");
    LLVMFuzzerTestOneInput(reinterpret_cast<const uint8_t*>(bytes->data()), bytes->size());
  }
}
