// Parameters with their values, as expressions see them.
#pragma once

#include <functional>
#include <map>
#include <set>
#include <string>
#include <vector>

#include "model/params.h"
#include "text/python/expression.h"

namespace muster::native {

using NameSet = std::set<std::string, std::less<>>;

// The values that their text alone cannot bring back, such as lists, by that text.
using Composites = std::map<std::string, python::Value, std::less<>>;

// What a parameter's value is stored as. A list's items keep their spelling.
std::string text_of(const python::Value& value);

// A stack of parameters. A map is bound field by field, as "model.name" and "model.batch"; `model`
// alone then means its field `name`, or the whole map if it has none. A parameter's own name may
// have dots too.
class Bindings : public python::Scope {
 public:
  Bindings() = default;
  Bindings(const Params& params, const Composites& composites);

  void bind(const std::string& name, const python::Value& value, Param::Role role,
            bool is_file = false);
  void append(const Bindings& other);  // A name that is bound already keeps its value.
  size_t size() const { return entries_.size(); }
  void truncate(size_t size) { entries_.resize(size); }

  // Throws Error for a field that a map does not have.
  std::optional<python::Value> find(std::string_view name) const override;

  std::optional<python::Value> whole(std::string_view name) const;  // A map, and not its name.

  // The value of the parameter `name` under that name, or each field of it under its whole name.
  std::vector<std::pair<std::string, python::Value>> values_of(std::string_view name) const;

  // Both take only the parameters in `names`. pack() throws Error for a NUL byte.
  Bindings subset(const NameSet& names) const;
  Params pack(const NameSet& names, Composites& composites) const;

 private:
  struct Entry {
    std::string name;
    python::Value value;
    Param::Role role = Param::Role::kVaried;
    bool is_file = false;
    uint8_t own_dots = 0;  // As in Param.

    std::string_view root() const { return Param{.name = name, .own_dots = own_dots}.root(); }
  };

  void add(Entry entry);
  std::optional<python::Value> find_map(std::string_view name) const;

  std::vector<Entry> entries_;
};

}  // namespace muster::native
