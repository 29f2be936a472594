// What is read from commands, code and logs: named paths, launchers, keys, listings and counters.
#include "engine/plan/named_outputs.h"
#include "fuzz/harness.h"
#include "metrics/splice.h"
#include "model/origin.h"
#include "probe/code/named_paths.h"
#include "probe/code/script_clues.h"
#include "probe/provenance/secrets.h"
#include "worker/launchers.h"

namespace muster::fuzz {

void try_input(std::string_view input) {
  const NamedPaths named =
      paths_named_by({.argv = {"bash", "-c", std::string(input)}, .cwd = "/p"});
  for (const std::string& path : named.all) require(path.starts_with('/'), "a path is absolute");
  for (const std::string& path : named.redirected)
    require(named.likely_outputs.contains(path), "what is redirected to is an output");
  for (const NamedOutput& output :
       outputs_named_by({.argv = {std::string(input)}}, {"train"}, "/p/runs/c").all)
    require(input.find(output.folder.path) != input.npos, "a named folder is in the text");
  require(processes_on_node({std::string(input)}, {}) >= 1, "a command has a process");

  const Listing listing = decode_listing(input);
  require(decode_listing(encode(listing)) == listing, "a listing reads as it was written");

  const std::string hidden = text_without_keys(std::string(input));
  require(hidden == input || hidden.find(kHidden) != std::string::npos, "only keys are changed");
  PositionTracker().read(input);
  ScriptClues().read(input);
  ScriptClues().read_command(input);
  for (const std::string& path : absolute_paths_in(input, "/p"))
    require(path.starts_with('/'), "a spelled path is absolute");
  for (const std::string& path : code_files_in(input))
    require(!path.starts_with('/'), "code is looked for beside the user's own");
  for (const std::string& text : interpolations_in(input))
    require(text.starts_with("${"), "an interpolation has its mark");
}

}  // namespace muster::fuzz
