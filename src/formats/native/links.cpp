#include "formats/native/links.h"

#include <algorithm>

#include "base/strings.h"
#include "formats/native/rules.h"
#include "formats/native/search_outline.h"

namespace muster::native {
namespace {

// Two steps mean the same by `file` only if they follow the same step.
NameSet common_params(const StepOutline& theirs, const StepOutline& ours) {
  NameSet common;
  for (const std::string& name : ours.params) {
    if (theirs.params.contains(name) && (name != "file" || theirs.followed == ours.followed) &&
        (ours.identity.contains(name) || theirs.identity.contains(name))) {
      common.insert(name);
    }
  }
  return common;
}

Link link_to(StepIndex needed, Until until, const Outline& outline) {
  const StepOutline& theirs = outline.steps[needed];
  Link link{.step = needed, .until = until, .shared = common_params(theirs, outline.steps.back())};
  link.fans_in = until != Until::kNothing && !std::ranges::includes(link.shared, theirs.varied);
  return link;
}

// A follower has all of its tasks only once its writers have ended. One checkpoint's tasks come
// together, though, so a task that needs only those can start while training goes on.
void wait_for_writers(Outline& outline) {
  std::vector<Link>& links = outline.steps.back().links;
  for (uint32_t place = 0, given = links.size(); place < given; ++place) {
    if (links[place].until == Until::kNothing) continue;
    for (auto writer = outline.steps[links[place].step].followed; writer;
         writer = outline.steps[*writer].followed) {
      links.push_back(link_to(*writer, Until::kEnded, outline));
      if (links[place].shared.contains("file")) links.back().stands_in_for = place;
    }
  }
}

// The steps without `metrics` that could log a name which no step declares.
std::vector<MetricChoice> as_logged(const Block& block, const Description& description,
                                    const std::vector<StepIndex>& steps,
                                    std::optional<StepIndex> preferred,
                                    const std::vector<std::string>& declared) {
  const std::string& text = block.find("metric")->source();
  const auto named = description.find_step(text.substr(0, text.find('.')));
  const bool is_qualified =
      named && text.find('.') != std::string::npos && std::ranges::count(steps, *named) > 0;
  std::vector<MetricChoice> found;
  if (!is_qualified && (is_misspelling(text, declared) || trim(text).empty())) return found;
  for (const StepIndex step : steps) {
    if (!description.steps[step].takes_all_logged() || (is_qualified && step != named)) continue;
    found.push_back({step, is_qualified ? text.substr(text.find('.') + 1) : text, goal_of(block)});
    if (step == preferred) return {found.back()};
  }
  return found;
}

// By default a step varies over the campaign's parameters, and each of its tasks would then pick
// among one setting, or by one seed.
void require_over(const MetricChoice& pick, const Link& link, const NameSet& setting,
                  const Description& description, const Outline& outline) {
  const StepSpec& step = description.steps[outline.steps.size() - 1];
  const StepOutline& theirs = outline.steps[pick.step];
  const auto is_seed = [&](const std::string& name) { return description.seeds.contains(name); };
  const bool has_one_setting =
      !theirs.followed && std::ranges::all_of(theirs.varied, [&](const std::string& name) {
        return link.shared.contains(name) || is_seed(name);
      });
  const bool has_one_seed = !std::ranges::includes(link.shared, setting) &&
                            std::ranges::any_of(link.shared, [&](const std::string& name) {
                              return is_seed(name) && find_param(step.params, name) == nullptr;
                            });
  if (step.over || !step.pick || setting.empty() || (!has_one_setting && !has_one_seed)) return;
  throw Mistake(
      step.pick->span,
      fmt::format("this step would pick once for each {}", has_one_setting ? "setting" : "seed"),
      "add 'over: []' to pick among all, or list there what is to have a pick of its own");
}

// In a search, or with `top`, a pick among settings goes by their means over the seeds. The step's
// own seeds are then fresh ones, which have nothing to do with those.
void choose_ranking(const MetricChoice& pick, const Description& description, Outline& outline) {
  const StepSpec& step = description.steps[outline.steps.size() - 1];
  StepOutline& ours = outline.steps.back();
  const bool has_top = find_param(step.params, kRankParam) != nullptr;
  if (!has_top && !description.search) return;
  if (has_top) {
    for (Link& link : ours.links) link.shared.erase(std::string(kRankParam));
  }
  const NameSet setting = setting_params_of(outline.writer_behind(pick.step), description, outline);
  const Link& picked = *std::ranges::find(ours.links, pick.step, &Link::step);
  require_over(pick, picked, setting, description, outline);
  if (std::ranges::includes(picked.shared, setting)) return;
  ours.picks_by = setting;
  for (Link& link : ours.links) {
    std::erase_if(link.shared, [&](const std::string& name) {
      return description.seeds.contains(name) && find_param(step.params, name) != nullptr;
    });
    link.fans_in = link.until != Until::kNothing &&
                   !std::ranges::includes(link.shared, outline.steps[link.step].varied);
  }
}

// A pick waits for all candidates to end, so one failure does not hide the best of the rest.
void narrow_links(const MetricChoice& pick, Outline& outline) {
  StepOutline winner = outline.steps[pick.step];
  if (winner.followed) {  // A checkpoint wins, so only its writer's parameters count.
    winner.params = outline.steps[*winner.followed].params;
    winner.params.insert("file");
  }
  for (Link& link : outline.steps.back().links) {
    const StepOutline& theirs = outline.steps[link.step];
    NameSet narrowed = common_params(theirs, winner);
    const bool is_picked = link.step == pick.step;
    if (!is_picked && (!link.fans_in || std::ranges::includes(link.shared, narrowed))) continue;
    link.must_succeed = !is_picked && link.until == Until::kDone;
    if (link.until == Until::kDone || is_picked) link.until = Until::kEnded;
    link.narrowed = narrowed;
    narrowed.insert(link.shared.begin(), link.shared.end());
    link.fans_in = !is_picked && !std::ranges::includes(narrowed, theirs.varied);
  }
}

}  // namespace

MetricChoice find_metric(const Block& block, const Description& description,
                         const std::vector<StepIndex>& steps, std::optional<StepIndex> preferred,
                         std::string_view whose) {
  const Text& text = *block.find("metric");
  std::vector<MetricChoice> found;
  std::vector<std::string> known;  // Spelled as `text` is, so that a typo can be matched.
  const bool is_qualified = text.source().find('.') != std::string::npos;
  for (const StepIndex step : steps) {
    for (const MetricTexts& metric : description.steps[step].metrics) {
      const std::string qualified = description.steps[step].name.text + "." + metric.name.text;
      known.push_back(is_qualified ? qualified : metric.name.text);
      if (text.source() != metric.name.text && text.source() != qualified) continue;
      found.push_back({step, metric.name.text, goal_of(block)});
      if (step == preferred) return found.back();
    }
  }
  if (found.empty()) found = as_logged(block, description, steps, preferred, known);
  if (found.size() == 1) return found.front();
  if (found.empty()) {
    throw Mistake(text.span(), fmt::format("'{}' is not a metric of {}", text.source(), whose),
                  suggest(text.source(), known));
  }
  throw Mistake(text.span(), fmt::format("several steps may have the metric '{}'", text.source()),
                fmt::format("say which, as in {}.{}", description.steps[found[0].step].name.text,
                            text.source()));
}

void link_last_step(const Description& description, Outline& outline, Diagnostics& diagnostics) {
  const StepSpec& step = description.steps[outline.steps.size() - 1];
  StepOutline& ours = outline.steps.back();
  std::vector<StepIndex> needed;
  for (const Need& need : step.needs) {
    const StepIndex other = description.find_step(need.step.text).value_or(0);
    // A checkpoint shows that its writer has started.
    if (need.until == Until::kStarted && other == ours.followed) continue;
    ours.links.push_back(link_to(other, need.until, outline));
    if (need.until != Until::kNothing) needed.push_back(other);
  }
  wait_for_writers(outline);
  if (!step.pick) return;
  attempt(diagnostics, [&] {
    if (needed.empty()) {
      throw Mistake(step.pick->find("metric")->span(), "'pick' has nothing to choose from",
                    "name the step that has this metric under 'needs'");
    }
    ours.pick =
        find_metric(*step.pick, description, needed, std::nullopt, "a step that this one needs");
    outline.steps[ours.pick->step].goals[ours.pick->metric] = ours.pick->goal;
    choose_ranking(*ours.pick, description, outline);
    narrow_links(*ours.pick, outline);
  });
}

void link_stop_rules(const Description& description, Outline& outline, Diagnostics& diagnostics) {
  for (StepIndex index = 0; index < outline.steps.size(); ++index) {
    const auto& block = description.steps[index].stop;
    if (!block) continue;
    std::vector<StepIndex> judges = {index};
    for (StepIndex other = index; other < outline.steps.size(); ++other) {
      if (outline.steps[other].followed == index) judges.push_back(other);
    }
    attempt(diagnostics, [&] {
      const MetricChoice choice =
          find_metric(*block, description, judges, index, "this step or of one that follows it");
      outline.steps[index].stop = choice;
      outline.steps[choice.step].goals[choice.metric] = choice.goal;
    });
  }
}

}  // namespace muster::native
