// A job's scratch folder, and the files that travel to and from it.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "formats/htcondor/job_order.h"
#include "os/file.h"

namespace muster::htcondor {

// The methods throw Hold on failure.
class Sandbox {
 public:
  Sandbox(const JobOrder& order, std::string task_folder);  // `order` must outlive the sandbox.
  Sandbox(const Sandbox&) = delete;
  Sandbox& operator=(const Sandbox&) = delete;
  // Removes the copies of inputs. What the job made and did not send back is kept.
  ~Sandbox();

  // Brings in the inputs and the last checkpoint, and changes to the job's working folder.
  void enter();
  std::string program_path() const;

  void save_checkpoint() const;
  // A remote job's outputs are only checked, and stay where they are.
  void send_outputs() const;
  // On the submitting machine: sends the outputs that a remote job has left.
  void send_what_is_there() const;

 private:
  void bring(const std::string& input, const std::string& source);
  std::string name_at_other_end(const std::string& path) const;
  std::vector<std::string> new_files() const;
  bool is_as_it_came(const std::string& path) const;
  void send(const std::string& output) const;

  const JobOrder& order_;
  std::string task_folder_;
  std::string scratch_;
  std::map<std::string, os::FileStatus> brought_;  // The inputs, by their paths in scratch_.
};

// For a job that has left the queue.
void drop_checkpoint(const std::string& task_folder);

}  // namespace muster::htcondor
