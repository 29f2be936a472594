// The kinds of log, and how a file is known to be one.
#pragma once

#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "metrics/logs/scalars.h"

namespace muster::logs {

// Where two have different series of one name, the first counts.
enum class Format {
  kMlflowFile,
  kMlflowDatabase,
  kWandb,
  kTable,
  kJsonLines,
  kTensorBoard,
  kPrintedJson,
  kTrainer,       // Its state, if there is one, and the dicts that it has printed since.
  kJsonDocument,  // One object, as Trainer's save_metrics() writes it.
};

// Whether each writer makes a file of its own, to which no later program comes back.
constexpr bool has_one_writer(std::optional<Format> format) {
  return format == Format::kTensorBoard || format == Format::kWandb;
}

// By its name alone. Text is taken for a table, until format_of() has seen it.
std::optional<Format> likely_format(std::string_view path);
bool is_named_like_a_log(std::string_view path);  // "metrics.csv", "train_log.jsonl"

// The format of a file that starts with `head`, unless it holds data or nothing of use so far. With
// `is_vouched_for` the user has named the file, so that it is a log whatever its name and columns.
std::optional<Format> format_of(std::string_view path, std::string_view head,
                                bool is_vouched_for = false);

// Null for a format that is more than one stream of bytes: a database, and Trainer's.
std::unique_ptr<LogParser> parser_for(Format format, std::string_view path);

// The part of `path` that tells one training from another: the folder of an event file, the output
// folder of a Trainer, or the file itself.
std::string run_of(Format format, std::string_view path);

// What to add to a program so that it logs into its task's folder.
std::string_view remedy_for(Format format, std::string_view path);

}  // namespace muster::logs
