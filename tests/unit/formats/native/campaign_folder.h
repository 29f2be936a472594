// A folder with a campaign file in it, and what the reader makes of that file. Only this header
// calls the TaskSource.
#pragma once

#include <algorithm>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include <gmock/gmock.h>

#include "base/strings.h"
#include "formats/native/source.h"
#include "os/file.h"
#include "os/path.h"
#include "scratch_folder.h"

namespace muster::native {

using Words = std::vector<std::string>;
using Point = std::map<std::string, std::string>;  // A task's parameters.

// One error or warning, taken apart as it is rendered. A part that is not shown is empty.
struct Message {
  bool is_error = false;
  std::string file;
  int line = 0;
  int column = 0;
  std::string text;
  std::optional<std::string> from_caret;  // The rest of the line that is quoted.
  std::string hint;
};

inline std::vector<Message> messages_in(std::string_view rendered) {
  std::vector<Message> messages;
  std::string_view previous;
  for (const std::string_view line : split(rendered, '\n')) {
    if (line.starts_with("hint: ")) {
      messages.back().hint = line.substr(6);
    } else if (line.starts_with("      | ")) {
      messages.back().from_caret = previous.substr(line.find('^'));
    } else if (!line.empty() && !line.starts_with(' ')) {
      const size_t severity = std::min(line.find("error: "), line.find("warning: "));
      Message& message = messages.emplace_back();
      message.is_error = line.substr(severity).starts_with("error");
      message.text = line.substr(line.find(' ', severity) + 1);
      if (const auto place = split(line.substr(0, severity), ':'); place.size() == 4) {
        message.file = place[0];
        message.line = std::stoi(std::string(place[1]));
        message.column = std::stoi(std::string(place[2]));
      }
    }
    previous = line;
  }
  return messages;
}

// A campaign file that has been read and expanded, with every command previewed, as in a launch.
// Its run is /run-folder, where a task's folder is named after its id: 1, 2 and so on.
class Reading {
 public:
  Reading(const std::string& folder, const Words& overrides) {
    Diagnostics diagnostics;
    try {
      source_ = read_campaign_file(folder + "/c.yaml", overrides, diagnostics);
      diagnostics.throw_if_errors();
      campaign_ = source_->expand("run", diagnostics);
      diagnostics.throw_if_errors();
      name_tasks();
      for (const Task& task : campaign_.tasks) {
        previews_.push_back(source_->preview(campaign_, task, diagnostics));
      }
    } catch (const InputError& error) {
      diagnostics = error.diagnostics();
    }
    is_refused_ = diagnostics.has_errors();
    said_ = replace_all(diagnostics.render(), folder + "/", "");
  }

  bool is_refused() const { return is_refused_; }
  // All errors and warnings as the user sees them, with files named from the campaign's folder.
  const std::string& said() const { return said_; }

  // Fails the test unless each has a place, a quoted line with a caret, and a hint.
  std::vector<Message> errors() const {
    std::vector<Message> errors = messages_in(said_);
    std::erase_if(errors, [](const Message& message) { return !message.is_error; });
    for (const Message& error : errors) {
      EXPECT_TRUE(error.line > 0 && error.from_caret && !error.hint.empty()) << said_;
    }
    return errors;
  }

  // Fails the test unless there is exactly one.
  Message error() const {
    const std::vector<Message> all = errors();
    EXPECT_EQ(all.size(), 1U) << said_;
    return all.empty() ? Message() : all.front();
  }

  // All that follow fail the test if the file was refused. Lists have an item for each task.
  const Campaign& campaign() const {
    EXPECT_FALSE(is_refused_) << said_;
    return campaign_;
  }

  std::string warnings() const {
    EXPECT_FALSE(is_refused_) << said_;
    return said_;
  }

  Words labels() const {
    Words labels;
    for (const Task& task : campaign().tasks) labels.push_back(campaign_.label_of(task));
    return labels;
  }

  Words steps() const {
    Words steps;
    for (const Task& task : campaign().tasks) steps.push_back(campaign_.step_of(task).name);
    return steps;
  }

  std::vector<Point> points(std::string_view step = "main") const {
    std::vector<Point> points;
    for (const Task& task : campaign().tasks) {
      if (campaign_.step_of(task).name != step) continue;
      Point& point = points.emplace_back();
      for (const Param& param : task.params.all()) point.emplace(param.name, param.text);
    }
    return points;
  }

  Words values(const std::string& name) const {
    Words values;
    for (const Point& point : points()) values.push_back(point.at(name));
    return values;
  }

  std::vector<Request> requests() const {
    std::vector<Request> requests;
    for (const Task& task : campaign().tasks) requests.push_back(campaign_.kind_of(task).request);
    return requests;
  }

  // What follows the program in each previewed command, with '|' between the words.
  Words arguments() const {
    EXPECT_FALSE(is_refused_) << said_;
    Words lines;
    for (Command command : previews_) {
      if (!command.argv.empty()) command.argv.erase(command.argv.begin());
      lines.push_back(join(command.argv, "|"));
    }
    return lines;
  }

  // The labels of the tasks that the task with this label waits for.
  Words needs_of(const std::string& label) const {
    Words needs;
    for (const GateIndex gate : task_called(label).gates) {
      for (const TaskIndex member : campaign_.gates[gate].members) {
        needs.push_back(campaign_.label_of(campaign_.tasks[member]));
      }
    }
    return needs;
  }

  // The command with which a task starts once all others are done. `metrics` has what those have
  // reported, under names such as "train seed=1: loss". Throws as TaskSource::resolve() does.
  Command resolve(const std::string& label,
                  const std::map<std::string, double>& metrics = {}) const {
    Campaign finished = campaign();
    for (Task& task : finished.tasks) task.progress.state = State::kDone;
    const auto metric = [&](TaskIndex task, std::string_view name) -> std::optional<double> {
      const auto found =
          metrics.find(fmt::format("{}: {}", finished.label_of(finished.tasks[task]), name));
      return found != metrics.end() ? std::optional(found->second) : std::nullopt;
    };
    return source_->resolve(finished, task_called(label), {.metric = metric});
  }

 private:
  void name_tasks() {
    campaign_.run_dir = "/run-folder";
    TaskId id = 0;
    for (Task& task : campaign_.tasks) {
      task.id = ++id;
      task.folder = std::to_string(id);
    }
  }

  const Task& task_called(const std::string& label) const {
    const Words all = labels();
    return campaign_.tasks.at(static_cast<size_t>(std::ranges::find(all, label) - all.begin()));
  }

  std::unique_ptr<TaskSource> source_;
  Campaign campaign_;
  std::vector<Command> previews_;
  bool is_refused_ = false;
  std::string said_;
};

// A row of a table of mistakes.
struct BadLine {
  const char* line;
  const char* culprit;  // What stands at the caret.
  const char* words;    // In the message or its hint.
};

class CampaignFolder : public testing::Test {
 protected:
  void write(const std::string& name, std::string_view bytes) const {
    const std::string path = os::join_path(path_, name);
    os::make_folders(std::string(os::parent_of(path)));
    os::write_file(path, bytes);
  }

  // Saves `text` as c.yaml. If it starts with a line break, it loses that and the indentation of
  // its first line. `overrides` are what -p is given.
  Reading read(std::string text, const Words& overrides = {}) const {
    if (text.starts_with('\n')) {
      text = replace_all(text, text.substr(0, text.find_first_not_of(' ', 1)), "\n").substr(1);
    }
    write("c.yaml", text);
    return {path_, overrides};
  }

  // `start` is a valid campaign that ends with a line break, or with the indentation of the next
  // line. With the bad line after it, the file must be refused for that line alone.
  void expect_refusal(const std::string& start, const BadLine& bad) const {
    SCOPED_TRACE(bad.line);
    const Message error = read(start + bad.line + "\n").error();
    EXPECT_EQ(error.file, "c.yaml");
    EXPECT_EQ(error.line, std::ranges::count(start, '\n') + 1);
    EXPECT_THAT(error.from_caret, testing::Optional(testing::StartsWith(bad.culprit)));
    EXPECT_THAT(error.text + error.hint, testing::HasSubstr(bad.words));
  }

 private:
  ScratchFolder folder_;
  std::string path_ = os::real_path(folder_.path());
};

}  // namespace muster::native
