// Turns a search's settings into tasks, and stored tasks back into settings.
#pragma once

#include <memory>

#include "formats/native/expand.h"
#include "formats/native/search_space.h"
#include "search/trials/trial_source.h"

namespace muster::native {

class Trials : public search::TrialSource {
 public:
  // For a campaign that `expander` has expanded. All references must outlive this. Throws Mistake.
  Trials(const Description& description, const Outline& outline, Expander& expander,
         Campaign& campaign);

  const search::Rule& rule() const override { return rule_; }
  const std::vector<Search>& searches() const override { return searches_; }

  search::Draw spell(size_t search, search::Setting setting) override;
  std::optional<search::Draw> recall(const Campaign& campaign, const TaskRecord& task) override;
  std::vector<Membership> grow(Campaign& campaign, const search::Draw& draw,
                               int64_t number) override;

 private:
  void make_rule();
  void add_search(Values split);
  void add_starts();
  void try_out(Campaign& campaign);
  Params pack(const ParamList& params, const Values& values);
  std::optional<Values> unpack(const ParamList& params, const Params& packed) const;
  void pin(const search::Draw& draw);

  const Description& description_;
  const Outline& outline_;
  const SearchOutline& search_;
  Expander& expander_;
  std::shared_ptr<Admission> admission_;

  search::Rule rule_;
  std::vector<Search> searches_;
  std::vector<Values> splits_;    // By search.
  std::map<Key, size_t> places_;  // Of the searches, by Rule::key_of().
};

}  // namespace muster::native
