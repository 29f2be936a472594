// A ClassAd expression on the first line, and then the ad that it sees.
#include "formats/htcondor/classad/evaluator.h"
#include "fuzz/harness.h"

namespace muster::fuzz {

void try_input(std::string_view input) {
  const std::string_view text = take_until(input, '\n');
  const classad::Ad ad = classad::Ad::from_lines(input);
  for (const auto escapes : {classad::Escapes::kOnlyQuotes, classad::Escapes::kAll}) {
    succeeds([&] {
      const classad::Expression expression = classad::parse(text, escapes);
      for (const auto& clause : classad::clauses_of(expression))
        require(text.find(clause->text()) != std::string::npos, "a clause is part of the text");
      const classad::Value value = classad::evaluate(expression, {.my = &ad, .target = &ad});
      require(!value.literal().empty(), "a value can be printed");
    });
  }
}

}  // namespace muster::fuzz
