#include "view/text/output.h"

#include <unistd.h>

#include "os/file.h"
#include "view/text/style.h"

namespace muster {

void Output::pass_on() {
  constexpr size_t kBufferSize = 64 << 10;
  if (text_.size() >= kBufferSize) flush();
}

void Output::write(std::string_view text) {
  text_ += text;
  pass_on();
}

void Output::flush() {
  destination_(text_);
  text_.clear();
}

void print_all(const Output::Writer& write) {
  Output output;
  write(output);
  output.flush();
}

std::string text_of(const Output::Writer& write) {
  std::string text;
  Output output([&](std::string_view part) { text += part; });
  write(output);
  output.flush();
  return text;
}

void print_output(std::string_view text) {
  if (!os::write_all(STDOUT_FILENO, text) || !os::confirm_written(STDOUT_FILENO))
    os::throw_errno("write the output");
}

void print_message(std::string_view text) { os::write_all(STDERR_FILENO, text); }

void print_warning(std::string_view message, std::string_view hint) {
  print_message(Style::of(STDERR_FILENO).warning(message, hint));
}

}  // namespace muster
