// The commands of the submit language. Any other name that is given a value is only a macro.
#pragma once

#include <string>
#include <string_view>

namespace muster::htcondor {

struct Keyword {
  // How the value enters the job's ad.
  enum class Form {
    kApart,  // Not at all: the value says what the job runs, and with which files.
    kText,
    kExpression,
    kInteger,
    kMebibytes,  // A size with a unit, or an expression.
    kKibibytes,
  };
  // Who gives the command its meaning.
  enum class Reach {
    kMuster,    // Wherever the job runs.
    kBoth,      // Muster as far as it can, and HTCondor is told as well.
    kHtcondor,  // Only HTCondor.
    kNobody,    // The command would keep Muster from following the job.
  };

  std::string_view name;
  std::string_view alias;  // Also the name of its attribute, if it has one.
  Form form = Form::kText;
  Reach reach = Reach::kHtcondor;
};

// Finds a keyword by either of its names, in any case. Null if there is none.
const Keyword* find_keyword(std::string_view name);

// The command that `name` may be a misspelling of, as a hint. Empty if none is close.
std::string hint_for_keyword(std::string_view name);

// "Foo" for the macro "MY.Foo", and else nothing.
std::string_view attribute_in(std::string_view macro_name);
// "Licences" for the macro "request_Licences", which asks for something that a site has defined.
std::string_view resource_in(std::string_view macro_name);

}  // namespace muster::htcondor
