// A running campaign's stderr: lines that scroll, and on a terminal a live area below them.
//
// A thread does the writing, so a frozen terminal or a full pipe never holds up the tasks.
#pragma once

#include <condition_variable>
#include <mutex>
#include <string>
#include <string_view>
#include <thread>

namespace muster {

class Console {
 public:
  Console();
  ~Console();

  void print(std::string_view lines);

  // Replaces the live area by `lines`, which must be whole and fit the terminal.
  void show_live(std::string lines);

  // Waits until all has been written.
  void flush();

 private:
  void write_until(const std::stop_token& stop);
  bool has_work() const { return !lines_.empty() || is_live_new_; }

  std::mutex mutex_;
  std::condition_variable_any changed_;
  std::string lines_;
  std::string live_;
  bool is_live_new_ = false;
  bool is_writing_ = false;
  bool is_awaited_ = false;
  std::jthread writer_;
};

}  // namespace muster
