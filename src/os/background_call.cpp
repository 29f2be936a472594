#include "os/background_call.h"

#include <sys/eventfd.h>

#include <utility>

namespace muster::os {

void BackgroundCall::begin(Work work) {
  done_ = Fd(::eventfd(0, EFD_CLOEXEC));
  if (!done_) throw_errno("start work in the background");
  thread_ = start_thread([this, work = std::move(work)](const std::stop_token& stop) {
    try {
      completion_ = work(stop);
    } catch (...) {
      completion_ = [error = std::current_exception()] { std::rethrow_exception(error); };
    }
    ::eventfd_write(done_.get(), 1);
  });
}

void BackgroundCall::abandon() { thread_ = std::jthread(); }

void BackgroundCall::prepare(Poller& poller) const {
  if (is_under_way()) poller.await(done_.get());
}

void BackgroundCall::finish_if_done(const Poller& poller) {
  if (!is_under_way() || !poller.is_ready(done_.get())) return;
  thread_.join();
  std::exchange(completion_, nullptr)();
}

}  // namespace muster::os
