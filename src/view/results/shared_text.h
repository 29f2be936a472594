// Text that does not change, in the room of a pointer. A table has millions of cells, and most of
// them repeat a few words.
#pragma once

#include <atomic>
#include <string>
#include <utility>

namespace muster {

class SharedText {
 public:
  // NOLINTNEXTLINE(google-explicit-constructor): it stands for a string.
  SharedText(std::string text) : body_(new Body{std::move(text)}) {}
  SharedText(const SharedText& other) noexcept : body_(other.body_) { ++body_->users; }
  SharedText& operator=(SharedText other) noexcept {
    std::swap(body_, other.body_);
    return *this;
  }
  ~SharedText() {
    if (--body_->users == 0) delete body_;  // NOLINT(clang-analyzer-cplusplus.NewDelete): counted.
  }

  const std::string& text() const { return body_->text; }

 private:
  struct Body {
    const std::string text;
    std::atomic<size_t> users = 1;
  };

  Body* body_;
};

}  // namespace muster
