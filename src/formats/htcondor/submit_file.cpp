#include "formats/htcondor/submit_file.h"

#include <algorithm>

#include "base/mistake.h"
#include "base/strings.h"
#include "formats/htcondor/conditions.h"
#include "formats/htcondor/outside_text.h"
#include "formats/htcondor/quoting.h"
#include "model/campaign.h"
#include "os/file.h"
#include "os/path.h"

namespace muster::htcondor {
namespace {

using File = std::shared_ptr<const SourceFile>;

constexpr size_t kDeepestInclude = 20;
constexpr int kMostIncludes = 10'000;
constexpr std::string_view kNoBreakSpace = "\u00A0";

// These stand in messages in place of a file's name.
constexpr const char* kDefinitions = "command line";
constexpr const char* kAppended = "--append";

// What follows the word, if the line is a `queue` statement.
std::optional<std::string_view> after_queue(std::string_view line) {
  const std::string_view word = take_word(line);
  const bool is_queue =
      classad::is_same_name(word, "queue") || classad::is_same_name(word, "iterate");
  return is_queue ? std::optional(line) : std::nullopt;
}

File text_from(std::string name, const std::string& text) {
  return std::make_shared<const SourceFile>(SourceFile{std::move(name), text + "\n"});
}

class Reader {
 public:
  Reader(SubmitFile& result, const Submission& submission, Diagnostics& diagnostics)
      : result_(result), submission_(submission), diagnostics_(diagnostics) {}

  void read_all(const File& file, const Additions& additions) {
    for (const std::string& definition : additions.definitions)
      read(text_from(kDefinitions, definition));
    File appended_queue;
    for (const std::string& line : additions.appended) {
      (after_queue(trim(line)) ? appended_queue : appended_.emplace_back()) =
          text_from(kAppended, line);
    }
    open_files_.push_back(os::real_path(file->name));
    read(file);
    if (appended_queue && first_queue_) {
      diagnostics_.error(*first_queue_, "the file has a 'queue', so --append cannot add one");
    } else if (appended_queue) {
      read(appended_queue);
    }
    if (diagnostics_.has_errors() || !result_.batches.empty()) return;
    if (first_queue_) {
      diagnostics_.warning(*first_queue_, "this queues no job");
    } else {
      diagnostics_.error({file, file->text.size()}, "the file has no 'queue' statement")
          .hint("add the line 'queue' at its end, or pass --append queue");
    }
  }

 private:
  Expander expander() const {
    return {result_.macros, result_.macros.now(), submission_, position_, diagnostics_};
  }

  void attempt(const SourceSpan& span, const auto& work) {
    try {
      work();
    } catch (const Mistake& mistake) {
      mistake.report(diagnostics_);
    } catch (const UsageError& error) {
      diagnostics_.error(span, "{}", error.what()).hint(error.hint());
    }
  }

  void read(const File& file) {
    Lines lines(file);
    Conditions conditions;
    while (const auto line = lines.next()) {
      if (line->text.empty()) continue;
      attempt(line->span, [&] {
        Expander scope = expander();
        if (!conditions.take(*line, scope) && conditions.hold()) statement(*line, lines);
      });
    }
    attempt({}, [&] { conditions.end_of_file(); });
  }

  void statement(const Line& line, Lines& lines) {
    if (line.stray_comment) {
      diagnostics_
          .warning(*line.stray_comment,
                   "as in HTCondor, this comment's last character joins the line above")
          .hint("remove the '\\' before the comment, or end the comment with one");
    }
    if (const auto rest = after_queue(line.text)) return queue(*rest, line, lines);
    std::string_view rest = line.text;
    const std::string_view name = take_word(rest, "=:@");
    if (rest.starts_with('=')) return define(name, trim(rest.substr(1)), line);
    if (rest.starts_with("@=")) return define_lines(name, trim(rest.substr(2)), line, lines);

    const std::string word = to_lower(name);
    const size_t colon = rest.find(':');
    if (colon != std::string_view::npos &&
        (word == "include" || word == "error" || word == "warning")) {
      const std::string text(trim(expander().expand(rest.substr(colon + 1), line.span)));
      if (word == "include")
        return include(split_at_any(rest.substr(0, colon), " \t"), text, line.span);
      if (word == "error") throw Mistake(line.span, text);
      diagnostics_.warning(line.span, "{}", text);
      return;
    }
    if (const size_t space = line.text.find(kNoBreakSpace); space != std::string::npos) {
      throw Mistake(line.span_of(std::string_view(line.text).substr(space, kNoBreakSpace.size())),
                    "this is a no-break space", "type an ordinary space instead");
    }
    if (name.starts_with("```"))
      throw UsageError("this is a Markdown code fence", "remove the lines that start with ```");
    if (word == "use")
      throw UsageError("'use' needs a template from a pool's configuration",
                       "write out the template's lines, or 'include' them");
    throw UsageError(
        "this is neither 'NAME = VALUE' nor a statement",
        first_queue_ && rest.find('=') == std::string_view::npos
            ? "no shell reads a submit file; a comment starts with '#'"
            : "a name has no blanks, and a value that goes on needs '\\' at the end of each line");
  }

  void define(std::string_view name, std::string_view text, const Line& line) {
    add({.name = std::string(name),
         .text = std::string(text),
         .name_span = line.span_of(name),
         .span = line.span_of(text)});
  }

  void define_lines(std::string_view name, std::string_view tag, const Line& line, Lines& lines) {
    std::vector<std::string> body;
    while (auto next = lines.next_as_it_is()) {
      if (trim(next->text) == fmt::format("@{}", tag)) {
        return add({.name = std::string(name),
                    .text = join(body, "\n"),
                    .name_span = line.span_of(name),
                    .span = line.span});
      }
      if (!trim(next->text).starts_with('#')) body.push_back(std::move(next->text));
    }
    throw UsageError("this value is never closed", fmt::format("end it with a line '@{}'", tag));
  }

  void add(Macro macro) {
    const std::string written = macro.name;
    const bool is_attribute = written.starts_with('+') || written.starts_with('-');
    if (is_attribute) macro.name = "MY." + written.substr(1);
    if (!is_macro_name(macro.name) || macro.name == "MY.") {
      throw Mistake(macro.name_span, fmt::format("'{}' cannot be a name", written),
                    written.find(kNoBreakSpace) != std::string::npos
                        ? "it has a no-break space; type an ordinary one instead"
                        : "use letters, digits and '_'");
    }
    macro.is_withdrawn = written.starts_with('-');
    macro.is_from_command_line =
        macro.span.file->name == kDefinitions || macro.span.file->name == kAppended;
    macro.text = expander().with_earlier_value(macro);
    result_.macros.define(std::move(macro));
  }

  // The options are "ifexist", "command", and "into FILE" to keep a command's output.
  void include(const std::vector<std::string>& options, std::string_view what,
               const SourceSpan& span) {
    const auto find = [&](std::string_view option) {
      return std::ranges::find_if(
          options, [&](const auto& word) { return classad::is_same_name(word, option); });
    };
    if (open_files_.size() > kDeepestInclude || ++includes_ > kMostIncludes) {
      throw UsageError(fmt::format("includes go over {} deep, or number over {}", kDeepestInclude,
                                   with_commas(kMostIncludes)));
    }
    bool is_command = what.ends_with('|') || find("command") != options.end();
    if (what.ends_with('|')) what = trim(what.substr(0, what.size() - 1));
    std::string kept;
    if (const auto into = find("into"); std::distance(into, options.end()) > 1) {
      kept = expander().expand(*std::next(into), span);
      if (os::exists(os::join_path(submission_.folder, kept)))
        std::tie(what, is_command) = std::pair(std::string_view(kept), false);
    }

    const std::string path =
        is_command ? std::string(what) : os::real_path(os::join_path(submission_.folder, what));
    if (!is_command && find("ifexist") != options.end() && !os::exists(path)) return;
    if (std::ranges::count(open_files_, path) > 0) {
      throw UsageError(fmt::format("'{}' is included while it is being read", what),
                       "remove one 'include' of the circle");
    }
    const File file = is_command ? output_of(what, submission_.folder, span)
                                 : read_text(what, submission_.folder, span);
    if (!is_command) result_.included.push_back(path);
    open_files_.push_back(path);
    read(file);
    open_files_.pop_back();
  }

  void queue(std::string_view rest, const Line& line, Lines& lines) {
    if (!first_queue_) first_queue_ = line.span;
    const std::vector<File> appended = std::exchange(appended_, {});  // They may hide a `queue`.
    for (const File& file : appended) read(file);
    appended_ = appended;

    const std::string text = expander().expand(rest, line.span);
    Batch batch{.queue = read_queue(trim(text), line.span, lines, submission_, diagnostics_),
                .span = line.span};
    const int64_t jobs = std::min(batch.queue.count, kMaxTasks + 1) * std::ssize(batch.queue.items);
    if (jobs == 0) return;
    if (jobs_ + jobs > kMaxTasks)
      throw UsageError(fmt::format("the file queues over {} jobs", with_commas(kMaxTasks)));
    jobs_ += jobs;

    const std::vector<std::string>& variables = batch.queue.variables;
    for (size_t column = 0; column < variables.size(); ++column) {
      result_.macros.define(
          {.name = variables[column], .name_span = line.span, .span = line.span, .column = column});
    }
    batch.moment = result_.macros.now();
    number(batch, jobs);
    for (const std::string& name : variables)
      result_.macros.define({.name = name, .is_withdrawn = true});
    result_.batches.push_back(std::move(batch));
  }

  void number(Batch& batch, int64_t jobs) {
    const Macro* executable = result_.macros.find("executable", batch.moment);
    const std::string text = executable != nullptr ? executable->text : "";
    if (std::exchange(executable_, text) != text && !result_.batches.empty()) {
      ++position_.cluster;
      next_process_ = 0;
    }
    batch.cluster = position_.cluster;
    batch.first_process = std::exchange(next_process_, next_process_ + jobs);
  }

  SubmitFile& result_;
  const Submission& submission_;
  Diagnostics& diagnostics_;
  Position position_;
  std::vector<File> appended_;
  std::vector<std::string> open_files_;
  int includes_ = 0;
  std::optional<SourceSpan> first_queue_;
  std::string executable_;
  int64_t jobs_ = 0;
  int64_t next_process_ = 0;
};

}  // namespace

bool is_submit_file(std::string_view text) {
  for (const std::string_view line : split(text, '\n')) {
    std::string_view rest = trim(line);
    const std::string name = to_lower(take_word(rest, "=:"));
    if (rest.starts_with(':')) {
      if (name == "include" && rest.size() > 1) return true;
      // A campaign has a key before any of its commands, and those could hold anything.
      if (is_identifier(name) && name != "error" && name != "warning") return false;
    } else if (name == "queue" || (rest.starts_with('=') && find_keyword(name) != nullptr)) {
      return true;
    }
  }
  return false;
}

std::unique_ptr<SubmitFile> read_submit_file(const File& file, const Additions& additions,
                                             const Submission& submission,
                                             Diagnostics& diagnostics) {
  auto result = std::make_unique<SubmitFile>();
  Reader(*result, submission, diagnostics).read_all(file, additions);
  return result;
}

}  // namespace muster::htcondor
