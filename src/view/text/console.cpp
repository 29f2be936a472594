#include "view/text/console.h"

#include <unistd.h>

#include <algorithm>

#include <fmt/core.h>

#include "os/events.h"
#include "os/terminal.h"
#include "view/text/output.h"

namespace muster {
namespace {

using namespace std::chrono_literals;

constexpr size_t kLargestBacklog = 16 << 20;
constexpr auto kPauseBetweenWrites = 20ms;  // Lets the lines of quick tasks gather.
constexpr std::string_view kEraseBelow = "\r\x1b[J";

}  // namespace

Console::Console()
    : writer_(os::start_thread([this](const std::stop_token& stop) { write_until(stop); })) {}

Console::~Console() {
  show_live("");
  flush();
}

void Console::print(std::string_view lines) {
  const std::lock_guard lock(mutex_);
  if (lines_.size() > kLargestBacklog) lines_ = "(lines are left out here: nothing read them)\n";
  const bool was_idle = !has_work() && !is_writing_;
  lines_ += lines;
  if (was_idle) changed_.notify_all();
}

void Console::show_live(std::string lines) {
  const std::lock_guard lock(mutex_);
  if (lines == live_) return;
  live_ = std::move(lines);
  is_live_new_ = true;
  changed_.notify_all();
}

void Console::flush() {
  std::unique_lock lock(mutex_);
  is_awaited_ = true;
  changed_.notify_all();
  changed_.wait(lock, [&] { return !has_work() && !is_writing_; });
  is_awaited_ = false;
}

// The cursor rests at the top of the live area, where it stays valid when a resize rewraps the
// lines below it.
void Console::write_until(const std::stop_token& stop) {
  bool has_live_area = false;
  std::unique_lock lock(mutex_);
  while (changed_.wait(lock, stop, [&] { return has_work(); })) {
    std::string text = std::exchange(lines_, "");
    const std::string live = live_;
    is_live_new_ = false;
    is_writing_ = true;
    lock.unlock();

    const bool owns_screen =
        (has_live_area || !live.empty()) && os::is_in_foreground(STDERR_FILENO);
    if (owns_screen && has_live_area) text.insert(0, kEraseBelow);
    has_live_area = owns_screen && !live.empty();
    if (has_live_area) text += fmt::format("{}\x1b[{}A", live, std::ranges::count(live, '\n'));
    print_message(text);

    lock.lock();
    changed_.wait_for(lock, stop, kPauseBetweenWrites, [&] { return is_awaited_; });
    is_writing_ = false;
    changed_.notify_all();
  }
}

}  // namespace muster
