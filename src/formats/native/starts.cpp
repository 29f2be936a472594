#include "formats/native/starts.h"

#include <algorithm>
#include <cmath>

#include "base/strings.h"
#include "search/trials/sequence.h"

namespace muster::native {
namespace {

using Given = SearchSpec::Start::Given;

// A map is also known by its name.
bool means(const python::Value& given, const python::Value& value) {
  const python::Value* name = name_of_map(value);
  if (name != nullptr && !given.is_dict()) return means(given, *name);
  return text_of(given) == text_of(value) ||
         (finite_number_in(given) && finite_number_in(given) == finite_number_in(value));
}

double number_for(const Given& given, const ParamSpec& param) {
  const Distribution& random = param.random;
  const auto choice = std::ranges::find_if(
      random.choices, [&](const python::Value& value) { return means(given.value, value); });
  if (choice != random.choices.end()) return random.number_of(*choice);
  if (given.value.is_none() && param.when) return NAN;
  const double number = random.number_of(given.value);
  if (random.dimension.can_give(number)) return number;
  throw Mistake(given.span, fmt::format("'{}' cannot be {}", param.name, text_of(given.value)),
                "a start must lie in the space that is searched; widen that, or change the value");
}

[[noreturn]] void refuse_name(const Name& name, const SearchOutline& search) {
  std::vector<std::string> names;
  for (const ParamList* params : {&search.params, &search.split_by})
    std::ranges::transform(*params, std::back_inserter(names), &ParamSpec::name);
  throw Mistake(name.span, fmt::format("the search does not choose '{}'", name.text),
                suggest(name.text, names));
}

}  // namespace

std::optional<FirstTry> complete_start(const SearchSpec::Start& start, const SearchOutline& search,
                                       const Values& split, const search::Space& space) {
  FirstTry first{.given = search::Setting(search.params.size(), NAN)};
  std::map<size_t, python::Value> typed;
  search::Space rest = space;
  bool is_for_this_search = true;
  for (const Given& given : start.values) {
    const auto place_in = [&](const ParamList& params) -> size_t {
      return std::ranges::find(params, given.name.text, &ParamSpec::name) - params.begin();
    };
    if (const size_t list = place_in(search.split_by); list < split.size()) {
      is_for_this_search &= means(given.value, split[list]);
      continue;
    }
    const size_t place = place_in(search.params);
    if (place == search.params.size()) refuse_name(given.name, search);
    const double number = first.given[place] = number_for(given, *search.params[place]);
    if (std::isnan(number)) continue;
    rest.dimensions[place] = {.law = search::Dimension::Law::kLevels, .levels = {number}};
    if (!space.dimensions[place].is_discrete()) typed.emplace(place, given.value);
  }
  if (!is_for_this_search) return std::nullopt;

  // What is left open is drawn, if possible so that each given value has its `when` met.
  constexpr int kMostTries = 200;
  auto draws = search::Sequence::random(rest, search.params.front()->random.seed);
  for (int tries = 0; tries < kMostTries; ++tries) {
    const auto setting = draws.next();
    if (!setting) break;
    const bool has_all = std::ranges::equal(first.given, *setting, [](double given, double drawn) {
      return std::isnan(given) || !std::isnan(drawn);
    });
    if (has_all || tries == 0) first.setting = *setting;
    if (has_all) break;
  }
  if (first.setting.empty()) return std::nullopt;
  first.values = values_for(first.setting, search.params);
  for (size_t place = 0; place < first.setting.size(); ++place) {
    if (std::isnan(first.setting[place])) {
      first.given[place] = NAN;
    } else if (typed.contains(place)) {
      first.values[place] = typed.at(place);
    }
  }
  return first;
}

}  // namespace muster::native
