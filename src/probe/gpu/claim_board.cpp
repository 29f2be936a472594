#include "probe/gpu/claim_board.h"

#include <fcntl.h>

#include <algorithm>

#include <fmt/core.h>

#include "base/strings.h"
#include "os/filesystem.h"
#include "os/folder_entries.h"
#include "os/path.h"
#include "os/runtime_folder.h"
#include "os/token.h"
#include "text/fields.h"

namespace muster {
namespace {

PostedClaim decode(std::string token, std::string_view text, const std::string& scope) {
  PostedClaim claim{.token = std::move(token)};
  for (const std::string_view line : split(text, '\n')) {
    const FieldReader fields(line);
    if (fields.kind() == "task") {
      claim.journal = fields.text("journal");
      claim.task = fields.text("name");
    } else if (fields.kind() == "card" && fields.text("scope") == scope) {
      claim.cards.emplace_back(fields.text("id"), GpuClaim{{fields.get<int64_t>("share")},
                                                           {fields.get<int64_t>("memory")},
                                                           fields.get<int>("load"),
                                                           fields.get<bool>("alone")});
    }
  }
  return claim;
}

bool is_live(const PostedClaim& claim) {
  const os::Fd journal = os::try_open(claim.journal, O_RDONLY);
  return (journal && os::is_locked(journal.get()) == true) ||
         !os::find_by_token(claim.token).empty();
}

}  // namespace

ClaimBoard::ClaimBoard(std::string scope)
    : scope_(std::move(scope)),
      folder_(os::runtime_folder()),
      problem_(os::problem_with_private_folder(folder_)) {}

std::optional<os::Fd> ClaimBoard::try_lock() {
  if (!problem_.empty()) return os::Fd();
  os::make_private_folder(folder_);
  takes_part_ = true;
  os::Fd file = os::try_open(folder_ + "/.lock", O_RDWR | O_CREAT);
  if (file && os::try_lock(file.get()) == false) return std::nullopt;
  return file;
}

std::vector<PostedClaim> ClaimBoard::read(const std::set<std::string>& own) const {
  std::vector<PostedClaim> claims;
  if (!problem_.empty()) return claims;
  for (const std::string& token : os::list_folder(folder_)) {
    if (token.starts_with('.') || own.contains(token)) continue;
    auto claim = find(token);
    if (!claim) continue;
    if (is_live(*claim)) {
      claims.push_back(std::move(*claim));
    } else if (takes_part_) {
      withdraw(token);
    }
  }
  std::ranges::sort(claims, {}, &PostedClaim::task);
  return claims;
}

std::optional<PostedClaim> ClaimBoard::find(const std::string& token) const {
  if (!problem_.empty()) return std::nullopt;
  const auto text = os::read_file(os::join_path(folder_, token), 1 << 20);
  return text ? std::optional(decode(token, *text, scope_)) : std::nullopt;
}

void ClaimBoard::post(const PostedClaim& claim) const {
  if (!problem_.empty()) return;
  std::string text =
      FieldWriter("task").text("journal", claim.journal).text("name", claim.task).line() + "\n";
  for (const auto& [id, held] : claim.cards) {
    FieldWriter fields("card");
    if (!scope_.empty()) fields.text("scope", scope_);
    fields.text("id", id).integer("share", held.share.units).integer("memory", held.memory.count);
    text += fields.integer("load", held.load).integer("alone", held.is_alone ? 1 : 0).line() + "\n";
  }
  // Not synced: no claim outlives a restart.
  const std::string draft = fmt::format("{}/.{}", folder_, claim.token);
  os::make_private_folder(folder_);
  os::write_file(draft, text);
  os::rename_path(draft, os::join_path(folder_, claim.token));
}

void ClaimBoard::withdraw(const std::string& token) const {
  if (problem_.empty()) os::remove_file(os::join_path(folder_, token));
}

}  // namespace muster
