#include "formats/native/trials.h"

#include <algorithm>
#include <cmath>

#include "formats/native/starts.h"
#include "search/trials/sequence.h"

namespace muster::native {
namespace {

std::vector<std::string> names_in(const ParamList& params) {
  std::vector<std::string> names;
  std::ranges::transform(params, std::back_inserter(names), &ParamSpec::name);
  return names;
}

// It has the name of one of the choices and other fields, so it would pass for what it is not.
bool is_edited_map(const ParamSpec& param, const python::Value& value) {
  const python::Value* name = name_of_map(value);
  return name != nullptr && param.random.number_of(value) < 0 &&
         std::ranges::any_of(param.random.choices, [&](const python::Value& choice) {
           const python::Value* other = name_of_map(choice);
           return other != nullptr && text_of(*other) == text_of(*name);
         });
}

}  // namespace

Trials::Trials(const Description& description, const Outline& outline, Expander& expander,
               Campaign& campaign)
    : description_(description),
      outline_(outline),
      search_(outline.searched()),
      expander_(expander),
      admission_(std::make_shared<Admission>(description, outline, campaign.home)) {
  make_rule();
  for (Values& split : splits_of(description, search_, expander.space()))
    add_search(std::move(split));
  if (searches_.empty()) {
    throw Mistake(description.searched().block.span,
                  "'where' lets no setting of the search through",
                  "note that 1 is a number, and '1' is text");
  }
  add_starts();
  try_out(campaign);
}

void Trials::make_rule() {
  const SearchSpec& spec = description_.searched();
  const ParamSpec& axis = *find_param(description_.params, kSampleAxis);
  Diagnostics none;  // A range has no warnings.
  rule_ = {.method = spec.method,
           .metric = search_.metric.metric,
           .goal = search_.metric.goal,
           .target = spec.target,
           .samples = Choices(axis, expander_.expansion().constants, "", none).size(),
           .parallel = spec.parallel,
           .seed = search_.params.front()->random.seed,
           .split_by = names_in(search_.split_by)};
  for (const ParamSpec* param : search_.params)
    rule_.params.push_back({param->name, param->random.dimension});
  for (const StepIndex step : search_.steps)
    rule_.steps.push_back(description_.steps[step].name.text);
  if (search_.writer == search_.metric.step) return;
  rule_.writer = description_.steps[search_.writer].name.text;
  const StepOutline& writer = outline_.steps[search_.writer];
  std::ranges::set_difference(writer.varied, writer.drawn, std::back_inserter(rule_.repeats));
}

void Trials::add_search(Values split) {
  Search search{.split = pack(search_.split_by, split)};
  for (const search::SearchedParam& param : rule_.params)
    search.space.dimensions.push_back(param.dimension);
  if (!admission_->admits_all()) {
    search.space.admit = [admission = admission_, split](search::Setting& setting) {
      return admission->admit(split, setting);
    };
    if (!search::Sequence::random(search.space, 0).next() && !search::draw(search.space, {}, 0))
      return;
  }
  places_.emplace(rule_.key_of(search.split), searches_.size());
  searches_.push_back(std::move(search));
  splits_.push_back(std::move(split));
}

void Trials::add_starts() {
  for (const SearchSpec::Start& start : description_.searched().starts) {
    bool is_used = false;
    for (size_t place = 0; place < searches_.size(); ++place) {
      const auto first = complete_start(start, search_, splits_[place], searches_[place].space);
      if (!first) continue;
      searches_[place].starts.push_back(
          {{place, first->setting, pack(search_.params, first->values)}, first->given});
      is_used = true;
    }
    if (is_used) continue;
    throw Mistake(start.span, "the campaign has no such setting to start from",
                  "compare it with the lists, and with 'where'");
  }
}

// A mistake that only some settings bring out should show before anything starts.
void Trials::try_out(Campaign& campaign) {
  constexpr size_t kTries = 32;
  for (size_t place = 0; place < std::min(searches_.size(), kTries); ++place) {
    auto settings = search::Sequence::random(searches_[place].space, 0);
    for (size_t tries = place; tries < kTries; tries += searches_.size()) {
      const auto setting = settings.next();
      if (!setting) break;
      pin(spell(place, *setting));
      expander_.try_out_trial(campaign);
    }
  }
}

Params Trials::pack(const ParamList& params, const Values& values) {
  Bindings bindings;
  NameSet names;
  for (size_t i = 0; i < params.size(); ++i) {
    bindings.bind(params[i]->name, values[i], Param::Role::kVaried,
                  params[i]->form == ParamSpec::Form::kGlob);
    names.insert(params[i]->name);
  }
  return expander_.pack(bindings, names, search_.writer);
}

// Nothing if one is missing, or is a list that the campaign no longer has.
std::optional<Values> Trials::unpack(const ParamList& params, const Params& packed) const {
  const Composites& composites = expander_.expansion().composites;
  const Params chosen = packed.only(names_in(params));
  if (std::ranges::any_of(chosen.all(), [&](const Param& param) {
        return param.form == Param::Form::kComposite && !composites.contains(param.text);
      })) {
    return std::nullopt;
  }
  const Bindings bindings(chosen, composites);
  Values values;
  for (const ParamSpec* param : params) {
    const auto value = bindings.whole(param->name);
    if (!value) return std::nullopt;
    values.push_back(*value);
  }
  return values;
}

void Trials::pin(const search::Draw& draw) {
  pin_all(search_.split_by, splits_[draw.search], expander_.space());
  pin_all(search_.params, unpack(search_.params, draw.params).value_or(Values()),
          expander_.space());
}

search::Draw Trials::spell(size_t search, search::Setting setting) {
  Params params = pack(search_.params, values_for(setting, search_.params));
  return {search, std::move(setting), std::move(params)};
}

std::optional<search::Draw> Trials::recall(const Campaign& campaign, const TaskRecord& task) {
  const StepIndex step = search_.steps.front();
  const Params params = completed_params(task.params, campaign.steps[step].assumed);
  const auto search = places_.find(rule_.key_of(params));
  const auto values = unpack(search_.params, params);
  if (search == places_.end() || !values) return std::nullopt;

  search::Draw draw{.search = search->second, .params = pack(search_.params, *values)};
  for (size_t i = 0; i < values->size(); ++i) {
    const ParamSpec& param = *search_.params[i];
    const bool is_off = param.when && (*values)[i].is_none();
    draw.setting.push_back(is_off ? NAN : param.random.number_of((*values)[i]));
    if (is_edited_map(param, (*values)[i])) return std::nullopt;
  }
  pin(draw);
  const bool is_known =
      expander_.would_make(step, {identity_of(task.step, params), task.first_key});
  return is_known ? std::optional(draw) : std::nullopt;
}

std::vector<Membership> Trials::grow(Campaign& campaign, const search::Draw& draw, int64_t number) {
  pin(draw);
  return expander_.grow_trial(campaign, number);
}

}  // namespace muster::native
