#pragma once

#include <functional>
#include <string>
#include <string_view>

namespace muster {

// Writes to stdout at once. Throws FatalError, so that a truncated table on a full disk does not
// pass for a whole one.
void print_output(std::string_view text);

// A command's data, on its way to stdout or to `destination`.
class Output {
 public:
  using Destination = std::function<void(std::string_view text)>;
  using Writer = std::function<void(Output& output)>;

  explicit Output(Destination destination = print_output) : destination_(std::move(destination)) {}

  // Append to this, and call pass_on() now and then.
  std::string& text() { return text_; }
  void pass_on();
  void write(std::string_view text);
  void flush();

 private:
  Destination destination_;
  std::string text_;
};

// Prints, or gives as one text, all that `write` writes.
void print_all(const Output::Writer& write);
std::string text_of(const Output::Writer& write);

// Writes to stderr, and does not mind if nobody listens.
void print_message(std::string_view text);
void print_warning(std::string_view message, std::string_view hint = "");

}  // namespace muster
