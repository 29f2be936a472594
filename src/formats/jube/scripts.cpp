#include "formats/jube/scripts.h"

#include <algorithm>

#include "base/errors.h"
#include "base/strings.h"
#include "formats/jube/python_process.h"
#include "os/call.h"
#include "os/path.h"
#include "os/process.h"
#include "text/python/expression.h"

namespace muster::jube {
namespace {

constexpr size_t kLongestOutput = 10'000'000;

class NoNames : public python::Scope {
 public:
  std::optional<python::Value> find(std::string_view) const override { return std::nullopt; }
};

// The native evaluator knows the letters and blanks of ASCII only.
bool is_plain_ascii(std::string_view script) {
  return std::ranges::none_of(script, [](char c) { return (c & 0x80) != 0; });
}

// Throws TextError if python3 may know better, and otherwise Error.
std::string evaluate_natively(const std::string& script) {
  try {
    return python::Expression::parse(script).evaluate(NoNames()).text();
  } catch (const TextError& error) {
    if (error.offset() >= script.size() || script[error.offset()] != '$') throw;
    const size_t end = script.find_first_of(" \t\n+-*/%()[],=<>", error.offset());
    throw Error(
        fmt::format("nothing is known as {}", script.substr(error.offset(), end - error.offset())));
  }
}

std::string evaluate_python(const std::string& script) {
  if (!is_plain_ascii(script) && has_python()) return ask_python(script);
  try {
    return evaluate_natively(script);
  } catch (const TextError& error) {
    if (!has_python()) throw Error(fmt::format("{}, and there is no python3 to ask", error.what()));
  }
  return ask_python(script);
}

std::string output_of(std::vector<std::string> argv) {
  const Duration limit = os::call_limit(os::kScriptLimit);
  const os::Answer answer = os::call({std::move(argv), limit, kLongestOutput});
  if (answer.is_late) throw Error(fmt::format("it did not end within {}", format_duration(limit)));
  if (answer.out.size() > kLongestOutput)
    throw Error(fmt::format("it printed more than {} bytes", with_commas(kLongestOutput)));
  if (answer.is_ok()) return replace_all(answer.out, std::string_view("\0", 1), "");
  const std::string_view complaint = trim(answer.err);
  throw Error(fmt::format("exit code {}{}{}", answer.exit_code.value_or(128 + answer.signal),
                          complaint.empty() ? "" : ": ", complaint));
}

std::string find_interpreter(const std::string& name) {
  const auto path = os::find_program(name, os::search_path(), ".");
  if (!path) throw Error(fmt::format("the program '{}' was not found", name));
  return *path;
}

}  // namespace

std::string evaluate(Mode mode, const std::string& script, const Tags& tags) {
  switch (mode) {
    case Mode::kText:
    case Mode::kPattern: break;
    case Mode::kPython: return evaluate_python(script);
    case Mode::kShell: return output_of({command_shell(), "-c", script});
    case Mode::kPerl: return output_of({find_interpreter("perl"), "-e", "print " + script});
    case Mode::kTag: return tags.contains(script) ? script : "";
    case Mode::kEnv:
      if (auto value = os::variable(script.c_str())) return std::move(*value);
      throw Error(fmt::format("the environment has no variable '{}'", script));
  }
  return script;
}

std::optional<std::string> evaluate_without_programs(Mode mode, const std::string& script) {
  if (mode == Mode::kText) return script;
  if (mode != Mode::kPython || !is_plain_ascii(script)) return std::nullopt;
  try {
    return evaluate_natively(script);
  } catch (const TextError&) {
    return std::nullopt;
  }
}

bool is_true(std::string_view condition) {
  const std::string lower = to_lower(trim(condition));
  if (lower.empty() || lower == "true" || lower == "false") return lower != "false";
  return evaluate_python(fmt::format("bool(({}\n))", condition)) == "True";
}

std::string command_shell() {
  const std::string chosen(trim(os::variable("JUBE_EXEC_SHELL").value_or("")));
  return chosen.empty() ? "/bin/sh" : find_interpreter(chosen);
}

}  // namespace muster::jube
