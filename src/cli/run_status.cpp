#include "cli/run_status.h"

#include <unistd.h>

#include <algorithm>

namespace muster::cli {

std::vector<Card> CardWatch::cards_of(RunView& view) {
  const std::vector<std::string>& ids = view.run().cards;
  if (ids.empty()) return {};
  std::vector<PostedClaim> own;
  for (const AttemptStarted& start : view.running_attempts()) {
    PostedClaim& claim = own.emplace_back(PostedClaim{start.supervisor});
    for (const std::string& id : start.allocation.cards) claim.cards.emplace_back(id, GpuClaim());
  }
  if (own.empty() && !view.runner()) return {};
  if (!monitor_) monitor_ = std::make_unique<GpuMonitor>(PoolChoice());
  std::vector<Card> cards = monitor_->sample(own).cards;
  std::erase_if(cards, [&](const Card& card) { return std::ranges::count(ids, card.id) == 0; });
  return cards;
}

StatusPage start_page(RunView& view, const RunView::Query& query, CardWatch& cards) {
  const auto& runner = view.runner();
  StatusPage page{{view.run().name, view.folder().shown(),
                   runner ? std::optional(runner->describe()) : std::nullopt, view.run().steps,
                   cards.cards_of(view), view.workers(), view.note(), view.folder().expected_end()},
                  !query.selection.is_everything() || query.with_removed,
                  Style::of(STDOUT_FILENO)};
  page.add(view.studies());
  return page;
}

}  // namespace muster::cli
