// A metric's file in MLflow's file store. Its lines are "MILLISECONDS VALUE STEP [DATASET DIGEST]".

#include "base/strings.h"
#include "metrics/logs/line_parser.h"
#include "metrics/logs/parsers.h"

namespace muster::logs {
namespace {

class MlflowParser : public LineParser {
 public:
  explicit MlflowParser(std::string name) : name_(std::move(name)) {}

 private:
  void take_line(std::string_view line, ScalarSink& sink) override {
    std::vector<std::string_view> words = split(trim(line), ' ');
    words.resize(3);
    const auto value = parse_number(words[1]);
    const auto step = parse_integer(words[2]);
    if (!parse_integer(words[0]) || !value || !step) return note_bad_line("no measurement", sink);
    sink.add(name_, {Axis::kStep, static_cast<double>(*step)}, *value);
  }

  bool is_whole(std::string_view /*line*/, LogEnd /*end*/) const override { return false; }

  std::string name_;
};

}  // namespace

std::unique_ptr<LogParser> mlflow_parser(std::string name) {
  return std::make_unique<MlflowParser>(std::move(name));
}

}  // namespace muster::logs
