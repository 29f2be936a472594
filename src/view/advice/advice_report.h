// Findings, and the figures of the trace behind them, as text and as JSON.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "advice/log_advice.h"
#include "advice/openpai.h"
#include "model/trace.h"
#include "text/json.h"
#include "view/text/style.h"

namespace muster {

// The evidence after its subject, and the advice and its prize below it, as whole lines.
std::string finding_lines(std::string_view subject, const Finding& finding, const Style& style);

// Writes the keys id, gpu, evidence, advice and prize into an open object.
void write_finding_fields(JsonWriter& json, const Finding& finding);

struct LogReport {
  std::string format;  // "nvidia-smi dmon"
  std::vector<std::string> notes;
  std::map<int, std::map<std::string, double>> other_means;  // By GPU index and JSON key.
  LogAdvice advice;
  std::optional<openpai::Poll> poll;  // Set under OpenPAI's rules.
};

// The text leaves the notes to the caller, since they belong on stderr.
std::string log_advice_text(const Trace& trace, const LogReport& log, const Style& style);
std::string log_advice_json(const Trace& trace, const LogReport& log);

}  // namespace muster
