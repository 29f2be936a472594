#include <malloc.h>

#include <csignal>

#include <fmt/core.h>

#include "base/errors.h"
#include "cli/commands.h"
#include "cli/site.h"
#include "os/events.h"
#include "os/process.h"
#include "os/process_table.h"
#include "view/text/output.h"

namespace muster::cli {
namespace {

constexpr int64_t kLastPort = 65'535;

int parse_port(const std::optional<std::string>& text) {
  const int64_t port = text ? parse_count("--port", *text, 1) : 0;
  if (port > kLastPort)
    throw UsageError(fmt::format("there is no port {}", port), "the last is 65535");
  return static_cast<int>(port);
}

}  // namespace

Exit serve_command(const Words& words) {
  Arguments arguments(
      "serve", "[RUN...] [OPTIONS]",
      "Shows runs live in a browser, until Ctrl-C. Only this machine can reach the page, and only\n"
      "with the address that is printed.\n\n"
      "RUN is a run folder or its campaign file; without it, all of your runs are shown.");
  std::optional<std::string> port;
  ResultFlags flags;
  arguments.option("--port", "N", port, "Listen on this port (default: any that is free)");
  flags.add_to(arguments, {"columns", "sort", "group-by", "derive", "unit", "goal"});
  flags.add_for_charts_to(arguments);
  std::vector<RunFolder> runs;
  for (const std::string& word : arguments.parse(words)) runs.push_back(find_run(word));

  Site site(std::move(runs), flags);
  site.check();
  ::mallopt(M_ARENA_MAX, 1);  // Else each thread would keep what its largest answer took.
  os::Signals signals{SIGINT, SIGTERM};
  const http::Server server(parse_port(port), std::bind_front(&Site::answer, &site));
  print_message(fmt::format(
      "From another machine, first run this there:\n  ssh -N -L {0}:127.0.0.1:{0} {1}@{2}\n"
      "Open this address, and keep it to yourself. Ctrl-C ends the page, and no run.\n",
      server.port(), os::user_name(), os::Host::here().name));
  print_data(server.address() + "\n");

  while (signals.take().empty()) {
    os::Poller poller;
    poller.watch(signals.fd());
    poller.wait();
  }
  // A browser's idle connection would keep the server's threads for seconds, and nothing needs
  // saving.
  std::_Exit(static_cast<int>(Exit::kInterrupted));
}

}  // namespace muster::cli
