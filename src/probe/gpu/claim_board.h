// Where one user's runs on one machine tell each other which cards they hold.
//
// A claim is a file named after a supervisor's token. It counts for as long as that supervisor or
// anything that it started lives, so no crash leaves a card booked or frees one too early.
#pragma once

#include <optional>
#include <set>
#include <string>
#include <vector>

#include "model/gpu.h"
#include "os/file.h"

namespace muster {

struct PostedClaim {
  std::string token;
  std::string journal;  // The claim's supervisor keeps this file locked.
  std::string task;     // "task 3 of /data/runs/cifar"
  std::vector<std::pair<std::string, GpuClaim>> cards;  // By id.

  bool operator==(const PostedClaim&) const = default;
};

class ClaimBoard {
 public:
  // Claims of another `scope` are on other cards, whatever those are called.
  explicit ClaimBoard(std::string scope = "");

  // Why runs cannot see each other's claims here. Empty if they can.
  const std::string& problem() const { return problem_; }

  // Hold this lock from reading the claims to posting new ones. Nothing while another run has it.
  std::optional<os::Fd> try_lock();

  // The live claims whose tokens are not in `own`, sorted by task. Removes dead claims, unless this
  // process has never called try_lock().
  std::vector<PostedClaim> read(const std::set<std::string>& own) const;

  std::optional<PostedClaim> find(const std::string& token) const;  // Live or not.

  void post(const PostedClaim& claim) const;  // Throws FatalError.
  void withdraw(const std::string& token) const;

 private:
  std::string scope_;
  std::string folder_;
  std::string problem_;
  bool takes_part_ = false;
};

}  // namespace muster
