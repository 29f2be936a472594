// Where an attempt runs from the code as it was at launch, while the original is being edited.
//
// A workspace repeats the path from "/" down to each folder of the code. Those folders hold copies
// of the code and links to everything else, so that all relative paths keep working. What the task
// creates in them is moved to the real folders when it ends, and is linked from there until then.
#pragma once

#include <map>
#include <set>
#include <string>
#include <vector>

#include "os/overlay.h"
#include "probe/code/code_copy.h"
#include "worker/supervisor/order.h"

namespace muster {

class Workspace {
 public:
  // Lays out the workspace for `order`. Throws FatalError.
  Workspace(const CodeCopy& copy, const Order& order);

  // Leads the command's working folder, and the paths in it that name code, into the workspace.
  void redirect(Command& command) const;

  // Links what is new in the real folders into the workspace, and the task's new files back.
  void exchange_changes();

  // The folder of the workspace for `order`.
  static std::string folder_for(const Order& order);

 private:
  struct Folder {
    std::set<std::string> known;    // The names that have been dealt with.
    std::set<std::string> offered;  // The task's own files, to which the real folder has links.
  };

  void mirror(std::string folder);
  std::string redirected(const std::string& text) const;

  std::string top_;  // Stands for "/".
  std::vector<std::string> roots_;
  std::set<std::string> copied_;
  std::map<std::string, Folder> folders_;  // By their real paths.
};

// Lays out a workspace with nothing but the earlier content of these `paths`, to be shown in their
// place. Throws FatalError.
os::Overlay lay_out_overlay(const CodeCopy& copy, const Order& order,
                            const std::vector<std::string>& paths);

// Moves what a task has created in the workspace at `folder` to the real folders, and removes the
// rest. A real file that has changed meanwhile is not overwritten: the task's file gets another
// name. Gives a note on each such case. Throws FatalError, and can be called again.
std::vector<std::string> deliver_workspace(const std::string& folder);

// Delivers the workspaces of attempts that were lost, and removes the copies of the code. No task
// may be running.
void clear_away_copies(const std::string& copies_folder);

}  // namespace muster
