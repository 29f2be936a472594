// Names the first process of a followed task, so that a runner can see it die.
//
// A writer's files are closed at its death, but its attempt may end much later: what it leaves
// running gets time to finish. In between, a torn checkpoint would look whole.
#pragma once

#include <sys/types.h>

#include <string>

namespace muster {

class WriterNote {
 public:
  explicit WriterNote(const std::string& links) : path_(links + ".pid") {}  // As in FollowedFiles.

  void write(pid_t first) const;  // Called by the writer's supervisor. A failure is ignored.
  bool has_writer_died() const;   // False without a note, and for a writer on another host.
  void remove() const;

 private:
  std::string path_;
};

}  // namespace muster
