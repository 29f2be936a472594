// A letter for the format, and then a log. With a capital letter the log is a list of messages
// between bytes of 0xFF, which get their checksums here so that the search reaches the decoders.
#include <cmath>

#include "base/strings.h"
#include "fuzz/harness.h"
#include "metrics/logs/formats.h"
#include "metrics/logs/log_builders.h"
#include "metrics/logs/merge.h"
#include "metrics/logs/parsers.h"
#include "metrics/logs/trainer.h"

namespace muster::fuzz {
namespace {

using namespace logs;

std::unique_ptr<LogParser> parser_called(char letter) {
  switch (letter) {
    case 't':
    case 'T': return tensorboard_parser();
    case 'w':
    case 'W': return wandb_parser();
    case 'c': return table_parser();
    case 'j': return json_lines_parser();
    case 'd': return json_document_parser();
    case 'p': return printed_json_parser();
    case 'm': return mlflow_parser("loss");
    default: return std::make_unique<TrainerState>();
  }
}

std::string framed(char letter, std::string_view input) {
  if (letter != 'T' && letter != 'W') return std::string(input);
  std::vector<std::string> messages;
  for (const std::string_view message : split(input, '\xFF')) messages.emplace_back(message);
  if (letter == 'W') return wandb_file(messages);
  std::string file;
  for (const std::string& message : messages) file += tensorboard_record(message);
  return file;
}

bool are_same(const Collected& a, const Collected& b) {
  const auto is_same = [](double x, double y) {
    return x == y || (std::isnan(x) && std::isnan(y));
  };
  const auto is_same_point = [&](auto x, auto y) {
    return is_same(x.first, y.first) && is_same(x.second, y.second);
  };
  return std::ranges::equal(a.series, b.series, [&](const auto& x, const auto& y) {
    return x.first == y.first && std::ranges::equal(x.second, y.second, is_same_point);
  });
}

// The log and its first half, as two attempts and as two formats.
void merge(char letter, std::string_view log) {
  const Keeping keeping{.most = 4};
  std::vector<ScalarLog> read(3, ScalarLog(keeping));
  const auto read_part = [&](size_t place) {
    read[place].clear();
    parser_called(letter)->feed(log.substr(0, place == 1 ? log.size() / 2 : log.size()),
                                read[place]);
  };
  for (size_t place = 0; place < read.size(); ++place) read_part(place);
  const std::vector<LogPart> parts = {{1, false, Format::kWandb, "a", read.data()},
                                      {1, false, Format::kTable, "b", &read[1]},
                                      {2, true, Format::kWandb, "a", &read[2]}};
  for (const size_t place : cut_replaced(parts)) read_part(place);
  require(cut_replaced(parts).empty(), "logs are read again at most once");
  const MergedLogs merged(parts);
  for (const auto& [name, series] : merged.all())
    require(series->values.kept().size() == series->values.xs().size(), "each value has an x");
}

}  // namespace

void try_input(std::string_view input) {
  if (input.empty()) return;
  const char letter = input.front();
  const std::string log = framed(letter, input.substr(1));
  require(are_same(read_in_pieces(*parser_called(letter), log, log.size()),
                   read_in_pieces(*parser_called(letter), log, 7)),
          "a series does not depend on how the log arrives");
  merge(letter, log);
  format_of("training.csv", log);
  match_state(log, log);
}

}  // namespace muster::fuzz
