// gpu_task [--card N[.SLICE]]... [--graphics] [--mps] [--compute] STEP...
//
// Plays a CUDA program on the machine of machine.h. It uses every card of CUDA_VISIBLE_DEVICES, or
// those of --card, which goes by position in the description. The steps are taken in order:
//
//   alloc SIZE     claims that much more of each card, or fails as PyTorch does
//   free SIZE      gives it back
//   load PERCENT   uses that share of each card's time from now on
//   work SECONDS   takes that long, or longer in proportion while a card's load is above 100
//   seen COUNT     waits until a runner has read its first card that many more times
//   sleep SECONDS
//   touch FILE
//   wait-for FILE
//   say TEXT       prints a line
//   exit CODE
//
// Like a real program, it is not seen on a card until it first allocates or sets a load.
//
// A line of $FAKE_GPUS/events holds, between tabs: seconds of CLOCK_MONOTONIC; start, alloc, oom or
// end; the pid; $MUSTER_TASK; the cards as --card spells them; and the bytes asked for. A process
// that is killed writes no end.

#include <unistd.h>

#include <algorithm>
#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <optional>
#include <span>
#include <stdexcept>
#include <thread>

#include "machine.h"

namespace fake_gpu {
namespace {

constexpr double kTickSeconds = 0.01;
constexpr double kMiB = 1 << 20;

// Ends the script early.
struct Exit {
  int code;
};

double now() {
  return std::chrono::duration<double>(std::chrono::steady_clock::now().time_since_epoch()).count();
}

void sleep_for(double seconds) {
  std::this_thread::sleep_for(std::chrono::duration<double>(seconds));
}

std::string variable(const char* name) {
  const char* value = std::getenv(name);
  return value != nullptr ? value : "";
}

// The cards as CUDA numbers them. The one with the most memory counts as the fastest.
std::vector<Place> cuda_order(const Machine& machine) {
  std::vector<Place> places;
  for (int i = 0; i < std::ssize(machine.cards); ++i) {
    const Card& card = machine.cards[i];
    if (card.has(Quirk::kRefused) || card.has(Quirk::kLost)) continue;
    places.push_back({.card = i, .slice = card.is_mig ? 0 : Place::kWholeCard});
  }
  const bool by_bus = variable("CUDA_DEVICE_ORDER") == "PCI_BUS_ID";
  std::ranges::sort(places, {}, [&](Place place) {
    const Card& card = machine.cards[place.card];
    return std::pair(by_bus ? 0 : -card.memory, card.bus);
  });
  return places;
}

std::optional<Place> resolve(const Machine& machine, const std::string& entry) {
  const std::vector<Place> order = cuda_order(machine);
  std::vector<Place> found;
  for (size_t i = 0; i < order.size(); ++i) {
    const int card = order[i].card;
    if (entry == std::to_string(i) || Place{card}.uuid().starts_with(entry)) {
      found.push_back(order[i]);
    }
    for (Place slice{card, 0}; slice.slice < std::ssize(machine.cards[card].slices);
         ++slice.slice) {
      if (slice.uuid().starts_with(entry)) found.push_back(slice);
    }
  }
  return found.size() == 1 && !entry.empty() ? std::optional(found.front()) : std::nullopt;
}

std::vector<Place> visible_places() {
  const Machine machine = Machine::read();
  const char* list = std::getenv("CUDA_VISIBLE_DEVICES");
  if (list == nullptr) return cuda_order(machine);
  std::vector<Place> places;
  for (const std::string& entry : split(list, ',')) {
    const std::optional<Place> place = resolve(machine, entry);
    if (!place) break;
    if (std::ranges::count(places, *place) > 0) return {};
    places.push_back(*place);
  }
  return places;
}

Place parse_place(const std::string& text) {
  const std::vector<std::string> parts = split(text, '.');
  return {std::stoi(parts.at(0)), parts.size() > 1 ? std::stoi(parts[1]) : Place::kWholeCard};
}

class Task {
 public:
  Task(const std::vector<Place>& places, unsigned roles) {
    for (const Place place : places) claims_.push_back({::getpid(), roles, place});
  }

  int run(std::span<const std::string> script) {
    record("start");
    int code = 0;
    try {
      for (size_t i = 0; i < script.size(); i += 2) take_step(script[i], script[i + 1]);
    } catch (const Exit& exit) {
      code = exit.code;
    }
    record("end");
    return code;
  }

 private:
  void take_step(const std::string& verb, const std::string& value) {
    if (verb == "alloc") {
      allocate(parse_size(value));
    } else if (verb == "free") {
      release(parse_size(value));
    } else if (verb == "load") {
      set_load(std::stoi(value));
    } else if (verb == "work") {
      work(std::stod(value));
    } else if (verb == "seen") {
      wait_for_looks(std::stoul(value));
    } else if (verb == "sleep") {
      sleep_for(std::stod(value));
    } else if (verb == "touch") {
      if (!std::ofstream(value, std::ios::app)) throw std::runtime_error("cannot touch " + value);
    } else if (verb == "wait-for") {
      while (::access(value.c_str(), F_OK) != 0) sleep_for(kTickSeconds / 2);
    } else if (verb == "say") {
      std::puts(value.c_str());
      std::fflush(stdout);
    } else if (verb == "exit") {
      throw Exit{std::stoi(value)};
    } else {
      throw std::runtime_error("unknown step '" + verb + "'");
    }
  }

  void require_card() const {
    if (!claims_.empty()) return;
    std::fputs("RuntimeError: No CUDA GPUs are available\n", stderr);
    throw Exit{1};
  }

  void allocate(int64_t size) {
    require_card();
    const Machine machine = Machine::read();
    Ledger ledger;
    for (size_t i = 0; i < claims_.size(); ++i) {
      const int64_t total = machine.usable_memory(claims_[i].place);
      const int64_t free = total - ledger.memory_on(claims_[i].place);
      if (size > free) run_out_of_memory(i, size, total, free);
      claims_[i].memory += size;
    }
    ledger.publish(claims_);
    record("alloc", size);
  }

  [[noreturn]] void run_out_of_memory(size_t gpu, int64_t size, int64_t total, int64_t free) const {
    const auto mebibytes = [](int64_t bytes) { return static_cast<double>(bytes) / kMiB; };
    record("oom", size);
    std::fprintf(stderr,
                 "torch.OutOfMemoryError: CUDA out of memory. Tried to allocate %.2f MiB. GPU %zu "
                 "has a total capacity of %.2f GiB of which %.2f MiB is free.\n",
                 mebibytes(size), gpu, mebibytes(total) / 1024, mebibytes(free));
    throw Exit{1};
  }

  void release(int64_t size) {
    for (Claim& claim : claims_) claim.memory -= std::min(size, claim.memory);
    Ledger().publish(claims_);
  }

  void set_load(int percent) {
    require_card();
    for (Claim& claim : claims_) claim.load = percent;
    Ledger().publish(claims_);
  }

  void wait_for_looks(size_t count) const {
    require_card();
    const std::string path = path_of("looks-" + std::to_string(claims_.front().place.card));
    if (!std::ofstream(path, std::ios::app)) throw std::runtime_error("cannot create " + path);
    const auto enough = std::filesystem::file_size(path) + count;
    while (std::filesystem::file_size(path) < enough) sleep_for(kTickSeconds / 2);
  }

  double slowdown() const {
    const Ledger ledger;
    int load = 100;
    for (const Claim& claim : claims_) load = std::max(load, ledger.load_on(claim.place));
    return load / 100.0;
  }

  void work(double seconds) const {
    for (double before = now(); seconds > 0;) {
      const double factor = slowdown();
      sleep_for(std::min(kTickSeconds, seconds * factor));
      const double after = now();
      seconds -= (after - before) / factor;
      before = after;
    }
  }

  void record(const char* what, int64_t size = 0) const {
    std::string cards;
    for (const Claim& claim : claims_) {
      cards += (cards.empty() ? "" : ",") + std::to_string(claim.place.card);
      if (claim.place.is_slice()) cards += "." + std::to_string(claim.place.slice);
    }
    // The line leaves the buffer in one write, so those of different processes do not mix.
    std::ofstream(path_of("events"), std::ios::app)
        << std::to_string(now()) << '\t' << what << '\t' << ::getpid() << '\t'
        << variable("MUSTER_TASK") << '\t' << cards << '\t' << size << '\n';
  }

  std::vector<Claim> claims_;
};

int run(std::span<const std::string> words) {
  std::vector<Place> places;
  unsigned roles = 0;
  for (; !words.empty() && words[0].starts_with("--"); words = words.subspan(1)) {
    if (words[0] == "--card" && words.size() > 1) {
      words = words.subspan(1);
      places.push_back(parse_place(words[0]));
    } else if (words[0] == "--graphics") {
      roles |= kGraphics;
    } else if (words[0] == "--mps") {
      roles |= kMps;
    } else if (words[0] == "--compute") {
      roles |= kCompute;
    } else {
      throw std::runtime_error("bad option '" + words[0] + "'");
    }
  }
  if (words.size() % 2 != 0) throw std::runtime_error("every step takes one value");
  return Task(places.empty() ? visible_places() : places, roles != 0 ? roles : kCompute).run(words);
}

}  // namespace
}  // namespace fake_gpu

int main(int argc, char** argv) {
  try {
    return fake_gpu::run(std::vector<std::string>(argv + 1, argv + argc));
  } catch (const std::exception& error) {
    std::fprintf(stderr, "gpu_task: %s\n", error.what());
    return 2;
  }
}
