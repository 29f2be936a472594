// One supervisor, as a runner sees it.
#pragma once

#include <sys/types.h>

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "exec/channel.h"
#include "exec/executor.h"
#include "exec/journal.h"
#include "exec/order.h"
#include "exec/orphans.h"

namespace muster {

class Slot {
 public:
  // Starts a supervisor, with its journal in `folder`.
  static std::unique_ptr<Slot> create(const std::string& folder);

  // A supervisor that an earlier runner started.
  Slot(JournalReader journal, bool on_network)
      : journal_(std::move(journal)), on_network_(on_network) {}
  Slot(const Slot&) = delete;
  Slot& operator=(const Slot&) = delete;
  ~Slot();

  const JournalReader& journal() const { return journal_; }
  std::optional<TaskId> task() const;
  bool takes_orders() const { return channel_.is_open() && !attempt_; }
  // Whether only its journal can tell what it is doing.
  bool needs_watching() const { return attempt_ && !channel_.is_open() && !sweep_; }

  // Waits until an earlier runner's supervisor is dead or busy, since an idle one may be about to
  // read that runner's last order. Adds what its journal holds beyond `known`.
  void recover(const JournalOffsets& known, std::vector<Event>& events);
  void adopt(TaskId task, uint32_t serial) { attempt_ = {task, serial}; }

  void start(const Order& order);
  void stop(Urgency urgency);

  void prepare(os::Poller& poller) const;
  // `look` asks for a look at the journal, whatever `poller` says.
  std::optional<Event> collect(const os::Poller& poller, bool look);

  // Ends the supervisor if it is idle, and removes its journal if it can write no more.
  bool retire();

 private:
  struct Attempt {
    TaskId task = 0;
    uint32_t serial = 0;
  };

  std::optional<Event> hear_supervisor();
  std::optional<Event> find_end();
  std::optional<Event> look_at_journal();
  std::optional<Event> sweep();
  Event conclude(Ending ending, std::string reason);
  void reap_child();

  JournalReader journal_;
  bool on_network_;
  Channel channel_;
  pid_t child_ = 0;  // Zero if it is not ours, and -1 once it is reaped.

  std::optional<Attempt> attempt_;
  std::optional<Urgency> stop_;
  std::optional<OrphanSweep> sweep_;
};

}  // namespace muster
