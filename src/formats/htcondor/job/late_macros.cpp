#include "formats/htcondor/job/late_macros.h"

#include <algorithm>
#include <ctime>

#include <fmt/core.h>

#include "base/strings.h"
#include "formats/htcondor/classad/evaluator.h"
#include "formats/htcondor/job/hold.h"

namespace muster::htcondor {

void LateMacros::expand(std::string& text) {
  constexpr std::string_view kOpener = "$$(";
  for (size_t at = text.find(kOpener); at != std::string::npos; at = text.find(kOpener, at)) {
    const size_t from = at + kOpener.size();
    const size_t end = text.find(')', text[from] == '[' ? text.find("])", from) : from);
    if (end == std::string::npos) return;
    const std::string body = text.substr(from, end - from);
    if (!body.starts_with('[') && !is_identifier(body.substr(0, body.find(':')))) {
      at = from;
      continue;
    }
    const std::string value = value_of(body);
    text.replace(at, end + 1 - at, value);
    at += value.size();
  }
}

void LateMacros::expand(std::vector<std::string>& words) {
  for (auto word = words.begin(); word != words.end(); ++word) {
    const size_t open = word->rfind("$$([");
    if (open != std::string::npos && word->find("])", open) == std::string::npos) {
      const auto last = std::find_if(word + 1, words.end(), [](const std::string& later) {
        return later.find("])") != std::string::npos;
      });
      if (last != words.end()) {
        *word = join({word, last + 1}, " ");
        word = std::prev(words.erase(word + 1, last + 1));
      }
    }
    expand(*word);
  }
}

std::string LateMacros::value_of(std::string_view body) {
  if (classad::is_same_name(body, "DOLLARDOLLAR")) return "$$";
  if (!machine_) machine_ = describe_machine_();
  const classad::Context context{.my = &job_, .target = &*machine_, .now = std::time(nullptr)};
  classad::Value value;
  if (body.starts_with('[')) {
    try {
      value = classad::evaluate(classad::parse(body.substr(1, body.size() - 2)), context);
    } catch (const TextError& error) {
      throw Hold(Hold::Code::kPolicy, fmt::format("$$({}): {}", body, error.what()));
    }
  } else {
    const size_t colon = body.find(':');
    value = classad::evaluate_attribute(body.substr(0, colon),
                                        {context.target, context.my, nullptr, context.now});
    if (value.is_undefined() && colon != std::string_view::npos)
      return std::string(body.substr(colon + 1));
  }
  if (value.is_undefined() || value.is_error()) {
    throw Hold(Hold::Code::kPolicy,
               fmt::format("$$({}) has no value on this machine; --attr adds attributes", body));
  }
  return value.as_string() != nullptr ? value.text() : value.literal();
}

}  // namespace muster::htcondor
