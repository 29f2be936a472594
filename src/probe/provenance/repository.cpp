#include "probe/provenance/repository.h"

#include <fmt/core.h>

#include "base/strings.h"
#include "os/call.h"
#include "os/file.h"
#include "os/path.h"
#include "probe/provenance/secrets.h"
#include "text/regex.h"

namespace muster {
namespace {

constexpr std::string_view kPatchHeading = "diff --git ";
constexpr size_t kMostBinaryFiles = 50;  // Each takes a few calls of git.

bool is_git_stuck = false;

std::string diff_from_head(const std::string& root, const std::string& binary_file = "") {
  std::vector<std::string> words = {"diff",          "--no-color",      "--no-ext-diff",
                                    "--no-textconv", "--src-prefix=a/", "--dst-prefix=b/",
                                    "HEAD"};
  if (binary_file.empty()) {
    words.insert(words.end(), {"--submodule=diff", "--"});
  } else {
    words.insert(words.end(), {"--binary", "--", ":(literal)" + binary_file});
  }
  return git_output(root, std::move(words));
}

std::vector<std::string_view> patches_by_file(std::string_view diff) {
  const std::string boundary = fmt::format("\n{}", kPatchHeading);
  std::vector<std::string_view> patches;
  while (!diff.empty()) {
    const size_t end = diff.find(boundary);
    patches.push_back(diff.substr(0, end == kNowhere ? end : end + 1));
    diff.remove_prefix(patches.back().size());
  }
  return patches;
}

// The rest of the first line that has `start`.
std::string_view line_after(std::string_view patch, std::string_view start) {
  const size_t at = patch.find(start);
  if (at == kNowhere) return {};
  patch.remove_prefix(at + start.size());
  return patch.substr(0, patch.find('\n'));
}

// Judges by the file's name, which ends `heading`. Any line of such a file may be a key.
bool holds_credentials(std::string_view heading) {
  static const Regex names(
      R"((?i)/(?:\.env(?:\.[^/]*)?|[^/]*\.(?:env|pem|key|p12|pfx)|\.envrc|\.netrc|\.pgpass|\.pypirc|\.npmrc|id_(?:rsa|ecdsa|ed25519))"
      R"(|\.?(?:credentials|secrets?|token)(?:\.(?:json|ya?ml|toml|ini|txt))?)\x22?$)");
  return names.search(heading).has_value();
}

// The patch with the content, in place of one that only says that a binary file differs. Empty
// for a file that is renamed, is too large, or holds a secret, which could not be hidden.
std::string binary_patch(const std::string& root, std::string_view stub, size_t room) {
  const std::string_view names = line_after(stub, "diff --git a/");
  const std::string path(names.substr(0, (names.size() - 3) / 2));
  if (names != fmt::format("{0} b/{0}", path)) return "";
  // Git would read and compress a file of any size.
  const std::string size = git_output(root, {"cat-file", "-s", "HEAD:" + path});
  if (parse_integer(trim(size)).value_or(0) > static_cast<int64_t>(room)) return "";
  const std::string now = os::read_file(os::join_path(root, path), room + 1).value_or("");
  if (now.size() > room) return "";
  const std::string both = now + git_output(root, {"cat-file", "blob", "HEAD:" + path});
  return text_without_keys(both) == both ? diff_from_head(root, path) : "";
}

}  // namespace

std::string git_output(const std::string& folder, std::vector<std::string> words) {
  words.insert(words.begin(),
               {"git", "--no-optional-locks", "-c", "diff.autoRefreshIndex=false", "-c",
                "core.bigFileThreshold=4m", "-c", "core.quotePath=false", "-C", folder});
  if (is_git_stuck) return "";
  os::Answer answer = os::call({std::move(words)});
  is_git_stuck = answer.is_late;
  return answer.is_ok() ? std::move(answer.out) : "";
}

bool has_git_hung() { return is_git_stuck; }

std::string repository_of(const std::string& folder) {
  for (std::string above = folder; !os::exists(above + "/.git"); above = os::parent_of(above)) {
    if (above == os::parent_of(above)) return "";
  }
  return std::string(trim(git_output(folder, {"rev-parse", "--show-toplevel"})));
}

std::string uncommitted_patch(const std::string& root, size_t room) {
  std::string kept;
  std::string left_out;
  const auto add = [&](std::string_view patch, std::string_view original) {
    if (!patch.empty() && !holds_credentials(line_after(original, kPatchHeading)) &&
        kept.size() + patch.size() <= room) {
      kept += patch;
    } else {
      left_out += fmt::format("Left out: {} {}\n", line_after(original, kPatchHeading),
                              line_after(original, "\nindex "));
    }
  };
  const std::string diff = diff_from_head(root);
  std::vector<std::string_view> stubs;
  for (const std::string_view patch : patches_by_file(diff)) {
    if (patch.find("\nBinary files ") == kNowhere) {
      add(patch, patch);
    } else {
      stubs.push_back(patch);
    }
  }
  for (size_t i = 0; i < stubs.size(); ++i)
    add(i < kMostBinaryFiles ? binary_patch(root, stubs[i], room - kept.size()) : "", stubs[i]);
  return text_without_keys(left_out + kept);
}

}  // namespace muster
