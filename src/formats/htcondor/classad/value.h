// The values of HTCondor's ClassAd language.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <utility>
#include <variant>
#include <vector>

namespace muster::classad {

class Ad;

class Value {
 public:
  using List = std::vector<Value>;

  Value() = default;  // Undefined.
  static Value error() { return Value(Failure()); }
  static Value boolean(bool truth) { return Value(truth); }
  static Value integer(int64_t number) { return Value(number); }
  static Value real(double number) { return Value(number); }
  static Value string(std::string text) { return Value(std::move(text)); }
  static Value list(List items) { return Value(std::make_shared<const List>(std::move(items))); }
  static Value record(std::shared_ptr<const Ad> ad) { return Value(std::move(ad)); }

  bool is_undefined() const { return std::holds_alternative<std::monostate>(data_); }
  bool is_error() const { return std::holds_alternative<Failure>(data_); }

  // Each is null for a value of another type.
  const bool* as_boolean() const { return std::get_if<bool>(&data_); }
  const int64_t* as_integer() const { return std::get_if<int64_t>(&data_); }
  const double* as_real() const { return std::get_if<double>(&data_); }
  const std::string* as_string() const { return std::get_if<std::string>(&data_); }
  const List* as_list() const { return shared<List>(); }
  const Ad* as_record() const { return shared<Ad>(); }

  // Booleans, integers and reals stand in for each other. A real loses its fraction.
  std::optional<bool> truth() const;
  std::optional<int64_t> whole_number() const;
  std::optional<double> number() const;
  bool is_true() const { return truth() == true; }

  std::string literal() const;  // As it would be written, with a real in its shortest form.
  std::string text() const;     // As the ClassAd function string() converts it.

 private:
  struct Failure {};
  using Data = std::variant<std::monostate, Failure, bool, int64_t, double, std::string,
                            std::shared_ptr<const List>, std::shared_ptr<const Ad>>;

  explicit Value(Data data) : data_(std::move(data)) {}

  template <typename T>
  const T* shared() const {
    const auto* pointer = std::get_if<std::shared_ptr<const T>>(&data_);
    return pointer != nullptr ? pointer->get() : nullptr;
  }

  Data data_;
};

// Names, and strings under `==`, ignore the case of ASCII letters.
int compare_ignoring_case(std::string_view a, std::string_view b);

inline bool is_same_name(std::string_view a, std::string_view b) {
  return a.size() == b.size() && compare_ignoring_case(a, b) == 0;
}

bool has_name(const std::vector<std::string>& names, std::string_view name);

struct NameLess {
  using is_transparent = void;
  bool operator()(std::string_view a, std::string_view b) const {
    return compare_ignoring_case(a, b) < 0;
  }
};

using NameSet = std::set<std::string, NameLess>;

}  // namespace muster::classad
