// A campaign, its run folder and a fake place, for launching the whole engine in no time.
#pragma once

#include <csignal>
#include <cstdlib>
#include <deque>
#include <map>
#include <string>
#include <vector>

#include <sqlite3.h>

#include "engine/fake_place/place.h"
#include "engine/launch.h"
#include "formats/native/source.h"
#include "os/process.h"
#include "os/scratch_folder.h"
#include "store/requests.h"
#include "store/store_reader.h"

namespace muster {

class Scene : private SilentObserver {
 public:
  explicit Scene(const std::string& campaign) {
    write(campaign);
    ::setenv("XDG_STATE_HOME", home_.file(".state").c_str(), 1);
    ::setenv("XDG_CACHE_HOME", home_.file(".cache").c_str(), 1);
    options.places.place = &place_;
    options.capacity.cpus = 4;
    options.campaign_file = file_;
    site.around_submit = [] {
      if (is_time_to_crash()) throw FatalError("crash");
    };
  }

  fake::Site site;
  LaunchOptions options;
  std::string messages;  // The notes and warnings of all launches.

  const RunFolder& folder() const { return folder_; }
  void write(const std::string& campaign) const { os::write_file(file_, campaign); }

  RunEnd launch() {
    Diagnostics diagnostics;
    const auto source = native::read_campaign_file(file_, {}, diagnostics);
    return muster::launch(*source, folder_, options, diagnostics, *this,
                          [this](const std::string& request) { return read_request(request); });
  }

  // A second `muster run` of `campaign`, or else of the same, whose options `choose` may change.
  void feed_after(double seconds, const std::string& campaign = "",
                  const std::function<void(LaunchOptions&)>& choose = nullptr) {
    site.after(fake::seconds(seconds), [this, campaign, choose] {
      if (!campaign.empty()) write(campaign);
      const auto runner = RunLock::holder(folder_);
      if (!runner) return;
      LaunchOptions& next = fed_options_.emplace_back(options);
      next.selection = {};
      if (choose) choose(next);
      requests_.emplace_back(folder_, runner->inbox, std::to_string(requests_.size()));
    });
  }

  FeedAnswer answer() const { return decode_feed_answer(requests_.back().answer().value_or("")); }

  // Cuts the launch off at one of its writes: a change to the store, or either side of a
  // submission. What was not committed is lost. Gives false if the launch has ended before.
  bool crash_at_write(int number) {
    static const int hooked = ::sqlite3_auto_extension(reinterpret_cast<void (*)()>(count_writes));
    writes_until_crash() = hooked == SQLITE_OK ? number : 0;
    try {
      launch();
    } catch (const FatalError&) {
      if (writes_until_crash() > 0) throw;
      return true;
    }
    // SQLite may finish a short statement although it has been interrupted.
    return std::exchange(writes_until_crash(), 0) == 0;
  }

  // Crashes the next launch at its first write after so many seconds.
  void crash_after(double seconds) {
    site.after(fake::seconds(seconds), [] { writes_until_crash() = 1; });
    crash_at_write(INT32_MAX);
  }

  void interrupt_after(double seconds) {
    site.after(fake::seconds(seconds), [] {
      sigset_t blocked;
      ::pthread_sigmask(SIG_BLOCK, nullptr, &blocked);
      if (::sigismember(&blocked, SIGINT) == 1) std::raise(SIGINT);  // Only while a runner listens.
    });
  }

  // Without ids, the whole run.
  void cancel_after(double seconds, const std::optional<std::vector<TaskId>>& ids = {}) {
    site.after(fake::seconds(seconds), [this, ids] {
      if (folder_.exists()) post_request(folder_, {ids});
    });
  }

  std::vector<TaskRecord> tasks() const {
    std::vector<TaskRecord> all;
    StoreReader::open(folder_).for_each_task(StoreReader::Detail::kAttempt,
                                             [&](const TaskRecord& task) { all.push_back(task); });
    return all;
  }

  // "done done failed", by id.
  std::string states() const {
    std::vector<std::string> words;
    for (const TaskRecord& task : tasks()) words.emplace_back(name_of(task.progress.state));
    return join(words, " ");
  }

  // "1@0 2@0 1@3": each attempt's task, and the whole second in which it began.
  std::string starts() const {
    std::vector<std::string> words;
    for (const fake::Site::Attempt& attempt : site.attempts) {
      const auto second = std::chrono::floor<std::chrono::seconds>(attempt.began - began_);
      words.push_back(fmt::format("{}@{}", attempt.order.task, second.count()));
    }
    return join(words, " ");
  }

  // Fills `reason` with why the task waits at that moment, as the store has it.
  void note_reason_after(double seconds, TaskId task, std::string& reason) {
    site.after(fake::seconds(seconds), [this, task, &reason] {
      StoreReader store = StoreReader::open(folder_);
      const TaskRecord record = store.task(task).value_or(TaskRecord());
      reason = record.reason.empty() ? store.kinds()[record.kind].waits_for : record.reason;
    });
  }

 private:
  NextLaunch read_request(const std::string& number) const {
    NextLaunch next{.options = fed_options_.at(std::stoul(number))};
    next.source = native::read_campaign_file(file_, next.options.overrides, next.diagnostics);
    next.source_to_check =
        native::read_campaign_file(file_, next.options.overrides, next.diagnostics);
    return next;
  }

  static int& writes_until_crash() {
    static int count = 0;
    return count;
  }

  static bool is_time_to_crash() { return writes_until_crash() > 0 && --writes_until_crash() == 0; }

  static int count_writes(sqlite3* database, char**, const void*) {
    const auto on_statement = [](unsigned, void* context, void*, void* text) {
      const std::string_view sql = static_cast<const char*>(text);
      for (const std::string_view verb : {"INSERT", "UPDATE", "DELETE", "COMMIT"}) {
        if (sql.starts_with(verb) && is_time_to_crash())
          ::sqlite3_interrupt(static_cast<sqlite3*>(context));
      }
      return 0;
    };
    return ::sqlite3_trace_v2(database, SQLITE_TRACE_STMT, on_statement, database);
  }

  void note(const std::string& message) override { messages += message + "\n"; }
  void warn(const std::string& message, const std::string&) override { note(message); }
  void warn(const Diagnostics& diagnostics) override { messages += diagnostics.render(); }

  // In memory, where a commit need not wait for a disk.
  os::ScratchFolder home_{os::is_folder("/dev/shm") ? "/dev/shm/muster-test-"
                                                    : "/tmp/muster-test-"};
  std::string file_ = home_.file("campaign.yaml");
  RunFolder folder_{home_.file("run")};
  Place place_ = fake::place_at(site);
  Instant began_ = site.now();
  std::vector<LaunchOptions> fed_options_;
  std::deque<PostedRequest> requests_;
};

}  // namespace muster
