#pragma once

#include <string>
#include <string_view>

namespace muster {

// A command's data, on its way to stdout.
class Output {
 public:
  // Append to this, and call pass_on() now and then.
  std::string& text() { return text_; }
  void pass_on();
  void write(std::string_view text);

  // Throws FatalError, so that a truncated table on a full disk does not pass for a whole one.
  void flush();

 private:
  std::string text_;
};

// Writes to stdout at once, and throws as flush() does.
void print_output(std::string_view text);

// Writes to stderr, and does not mind if nobody listens.
void print_message(std::string_view text);
void print_warning(std::string_view message, std::string_view hint = "");

}  // namespace muster
