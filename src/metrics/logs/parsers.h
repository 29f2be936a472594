// A parser for each kind of file that training programs write.
#pragma once

#include <memory>
#include <string>

#include "metrics/logs/scalars.h"

namespace muster::logs {

std::unique_ptr<LogParser> tensorboard_parser();
std::unique_ptr<LogParser> wandb_parser();
std::unique_ptr<LogParser> mlflow_parser(std::string name);  // MLflow has a file for each name.
std::unique_ptr<LogParser> table_parser();
std::unique_ptr<LogParser> json_lines_parser();
std::unique_ptr<LogParser> json_document_parser();  // Gives its values only at the end.
// For a task's output, where a line of JSON counts only if it looks like a log's.
std::unique_ptr<LogParser> printed_json_parser();

}  // namespace muster::logs
