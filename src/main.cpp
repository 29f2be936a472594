#include <unistd.h>

#include <csignal>

#include "cli/commands.h"
#include "os/path.h"
#include "os/process.h"

int main(int argc, char** argv) {
  using muster::cli::Exit;
  muster::os::ensure_standard_descriptors();
  std::signal(SIGCHLD, SIG_DFL);  // If it were inherited as ignored, exit codes would be lost.
  std::signal(SIGXFSZ, SIG_IGN);  // A limit on file size is then a full disk like any other.
  // Until a runner takes charge of it there is nothing to tidy: a run survives any sudden end.
  std::signal(SIGINT, [](int) { ::_exit(static_cast<int>(Exit::kInterrupted)); });
  muster::cli::Words words(argv + 1, argv + argc);
  if (muster::os::name_of(argv[0]) == "jube") words.insert(words.begin(), "jube");
  return static_cast<int>(muster::cli::dispatch(words));
}
