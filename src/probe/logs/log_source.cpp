#include "probe/logs/log_source.h"

#include <algorithm>

#include "base/errors.h"
#include "metrics/logs/trainer.h"
#include "os/path.h"
#include "os/read_mark.h"
#include "probe/logs/mlflow_database.h"

namespace muster::logs {
namespace {

using os::OpenFile;

bool has_news(const OpenFile& file, const os::ReadMark& mark) {
  return file.status.is_regular && !mark.is_at_end_of(file.status);
}

// A format that is one stream of bytes.
class FileSource : public LogSource {
 public:
  explicit FileSource(LogFile file) : file_(std::move(file)) {}

  bool advance(size_t& budget, ScalarLog& log) override {
    const OpenFile file(file_.path);
    if (!has_news(file, mark_)) return true;
    if (!parser_ || mark_.is_outdated(file.fd.get(), file.status)) begin(file, log);
    return mark_.read(file.fd.get(), file.status, budget, [&](std::string_view bytes) {
      // What an earlier attempt wrote still has the header.
      const auto old = static_cast<size_t>(
          std::clamp<int64_t>(old_bytes_ - mark_.offset(), 0, std::ssize(bytes)));
      NoSink nowhere;
      parser_->feed(bytes.substr(0, old), nowhere);
      parser_->feed(bytes.substr(old), log);
    });
  }

  void finish(LogEnd end, ScalarLog& log) override {
    if (parser_ && mark_.offset() > old_bytes_) parser_->finish(end, log);
  }

 private:
  void begin(const OpenFile& file, ScalarLog& log) {
    log.clear();
    mark_.rewind();
    parser_ = parser_for(file_.format, file_.path);
    old_bytes_ = 0;
    if (file_.earlier.empty()) return;
    const OpenFile earlier(file_.earlier);
    const int64_t size = earlier.status.size;
    if (size <= file.status.size &&
        os::digest_edges(file.fd.get(), size) == os::digest_edges(earlier.fd.get(), size)) {
      old_bytes_ = size;
    }
  }

  LogFile file_;
  os::ReadMark mark_;
  std::unique_ptr<LogParser> parser_;
  int64_t old_bytes_ = 0;
};

// Trainer's state, and then what it has printed since. A state that is not this attempt's own only
// tells how many steps an epoch has.
class TrainerSource : public LogSource {
 public:
  explicit TrainerSource(LogFile file) : file_(std::move(file)) {}

  bool advance(size_t& budget, ScalarLog& log) override {
    if (!read_state(budget, log) || !read_output(budget, log)) return false;
    const bool is_foreign =
        uses_state_ && !file_.is_one_of_several && printed_->contradicts_state();
    if (!is_foreign && !printed_->is_outdated()) return true;
    begin(log, uses_state_ && !is_foreign);
    return advance(budget, log);
  }

  void finish(LogEnd end, ScalarLog& log) override {
    if (uses_state_) state_.finish(end, log);
  }

 private:
  void begin(ScalarLog& log, bool uses_state) {
    log.clear();
    uses_state_ = uses_state;
    state_ = TrainerState();
    using enum PrintedDicts::Part;
    printed_.emplace(state_, !uses_state               ? kAll
                             : file_.is_one_of_several ? kRestOfTraining
                                                       : kAfterState);
    state_mark_.rewind();
    output_mark_.rewind();
  }

  bool read_state(size_t& budget, ScalarLog& log) {
    if (!printed_) begin(log, !file_.path.empty());
    const std::string& path = file_.path.empty() ? file_.earlier : file_.path;
    const OpenFile file(path);
    if (!has_news(file, state_mark_)) return true;
    if (output_mark_.offset() > 0 || state_mark_.is_outdated(file.fd.get(), file.status))
      begin(log, !file_.path.empty());
    NoSink nowhere;
    ScalarSink& sink = uses_state_ ? static_cast<ScalarSink&>(log) : nowhere;
    return state_mark_.read(file.fd.get(), file.status, budget,
                            [&](std::string_view bytes) { state_.feed(bytes, sink); });
  }

  bool read_output(size_t& budget, ScalarLog& log) {
    const OpenFile file(file_.output);
    if (!printed_ || !has_news(file, output_mark_)) return true;
    if (output_mark_.is_outdated(file.fd.get(), file.status)) {
      begin(log, !file_.path.empty());
      return false;
    }
    const bool is_at_end =
        output_mark_.read(file.fd.get(), file.status, budget,
                          [&](std::string_view bytes) { printed_->parser().feed(bytes, log); });
    if (is_at_end) printed_->flush(log);
    return is_at_end;
  }

  LogFile file_;
  bool uses_state_ = false;
  TrainerState state_;
  std::optional<PrintedDicts> printed_;
  os::ReadMark state_mark_;
  os::ReadMark output_mark_{false};
};

class DatabaseSource : public LogSource {
 public:
  explicit DatabaseSource(const LogFile& file) : path_(file.path), run_(os::name_of(file.run)) {}

  bool advance(size_t& budget, ScalarLog& log) override {
    try {
      has_failed_ = run_.empty();  // Not even the list of runs could be read.
      return has_failed_ || MlflowDatabase(path_).read(run_, {}, last_row_, budget, log);
    } catch (const Error&) {
      has_failed_ = true;
      return true;
    }
  }

  void finish(LogEnd /*end*/, ScalarLog& log) override {
    if (has_failed_) log.damaged("is damaged or locked");
  }

 private:
  std::string path_;
  std::string run_;
  int64_t last_row_ = 0;
  bool has_failed_ = false;
};

}  // namespace

std::unique_ptr<LogSource> source_for(const LogFile& file) {
  if (file.format == Format::kTrainer) return std::make_unique<TrainerSource>(file);
  if (file.format == Format::kMlflowDatabase) return std::make_unique<DatabaseSource>(file);
  return std::make_unique<FileSource>(file);
}

}  // namespace muster::logs
