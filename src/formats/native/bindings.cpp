#include "formats/native/bindings.h"

#include <algorithm>
#include <cmath>

#include <fmt/core.h>

#include "base/errors.h"
#include "base/strings.h"

namespace muster::native {
namespace {

using python::Value;

bool has_fields(const Value& value) {
  return value.is_dict() && !value.items().empty() &&
         std::ranges::all_of(value.items(), [](const Value& key) {
           return key.is_string() && is_identifier(key.as_string());
         });
}

std::string item_text(const Value& value) {
  return value.is_string() ? value.repr() : text_of(value);
}

Param::Form form_of(const Value& value, bool is_file) {
  if (value.is_string()) return is_file ? Param::Form::kFile : Param::Form::kString;
  if (value.is_none() && value.text() != "None") return Param::Form::kPlain;
  return value.is_number() && std::isfinite(value.as_float()) ? Param::Form::kPlain
                                                              : Param::Form::kComposite;
}

}  // namespace

std::string text_of(const Value& value) {
  if (value.type() != Value::Type::kList && !value.is_dict()) return value.text();
  std::vector<std::string> parts;
  for (size_t i = 0; i < value.items().size(); ++i) {
    parts.push_back(item_text(value.items()[i]));
    if (value.is_dict()) parts.back() += ": " + item_text(value.values()[i]);
  }
  return value.is_dict() ? "{" + join(parts, ", ") + "}" : "[" + join(parts, ", ") + "]";
}

Bindings::Bindings(const Params& params, const Composites& composites) {
  const std::vector<Param> all = params.all();
  entries_.reserve(all.size());
  for (const Param& param : all) {
    Value value;
    if (param.form == Param::Form::kPlain) {
      value = Value::from_plain(param.text);
    } else if (param.form == Param::Form::kComposite) {
      value = composites.find(param.text)->second;
    } else {
      value = Value::string(std::string(param.text));
    }
    entries_.push_back({std::string(param.name), std::move(value), param.role,
                        param.form == Param::Form::kFile, param.own_dots});
  }
}

void Bindings::bind(const std::string& name, const Value& value, Param::Role role, bool is_file) {
  add({name, value, role, is_file, static_cast<uint8_t>(std::ranges::count(name, '.'))});
}

void Bindings::add(Entry entry) {
  const Value& value = entry.value;
  if (!has_fields(value)) {
    entries_.push_back(std::move(entry));
    return;
  }
  // A map that has a name needs no other field in its label.
  const bool is_named = value.lookup(Value::string("name")) != nullptr;
  for (size_t i = 0; i < value.items().size(); ++i) {
    const std::string& field = value.items()[i].as_string();
    const bool is_quiet = entry.role == Param::Role::kVaried && is_named && field != "name";
    add({.name = fmt::format("{}.{}", entry.name, field),
         .value = value.values()[i],
         .role = is_quiet ? Param::Role::kFixed : entry.role,
         .own_dots = entry.own_dots});
  }
}

void Bindings::append(const Bindings& other) {
  entries_.insert(entries_.end(), other.entries_.begin(), other.entries_.end());
}

std::optional<Value> Bindings::find(std::string_view name) const {
  for (const Entry& entry : entries_) {
    if (entry.name == name) return entry.value;
  }
  if (auto map = find_map(name)) {
    const Value* label = map->lookup(Value::string("name"));
    return label != nullptr ? *label : map;
  }
  const size_t dot = name.rfind('.');
  if (dot == std::string_view::npos) return std::nullopt;
  if (const auto parent = find_map(name.substr(0, dot))) {
    throw Error(fmt::format("'{}' has no field '{}' when it is {}", name.substr(0, dot),
                            name.substr(dot + 1), text_of(*parent)),
                "give that field to every item of the list");
  }
  return std::nullopt;
}

std::optional<Value> Bindings::whole(std::string_view name) const {
  const auto entry = std::ranges::find(entries_, name, &Entry::name);
  return entry != entries_.end() ? entry->value : find_map(name);
}

std::optional<Value> Bindings::find_map(std::string_view name) const {
  std::vector<std::pair<Value, Value>> fields;
  for (const Entry& entry : entries_) {
    if (!entry.name.starts_with(name) || entry.name[name.size()] != '.') continue;
    if (name.size() < entry.root().size()) continue;  // "optim.lr" makes no map of `optim`.
    const size_t end = entry.name.find('.', name.size() + 1);
    const std::string_view path = std::string_view(entry.name).substr(0, end);
    fields.emplace_back(Value::string(std::string(path.substr(name.size() + 1))),
                        end == std::string::npos ? entry.value : find_map(path).value_or(Value()));
  }
  if (fields.empty()) return std::nullopt;
  return Value::dict(std::move(fields));
}

std::vector<std::pair<std::string, Value>> Bindings::values_of(std::string_view name) const {
  std::vector<std::pair<std::string, Value>> values;
  for (const Entry& entry : entries_) {
    if (entry.root() == name) values.emplace_back(entry.name, entry.value);
  }
  return values;
}

Bindings Bindings::subset(const NameSet& names) const {
  Bindings chosen;
  for (const Entry& entry : entries_) {
    if (names.contains(entry.root())) chosen.entries_.push_back(entry);
  }
  return chosen;
}

Params Bindings::pack(const NameSet& names, Composites& composites) const {
  Params params;
  for (const Entry& entry : entries_) {
    Param param{.name = entry.name,
                .form = form_of(entry.value, entry.is_file),
                .role = entry.role,
                .own_dots = entry.own_dots};
    if (!names.contains(param.root())) continue;
    const std::string text = text_of(entry.value);
    if (text.find('\0') != std::string::npos) {
      throw Error(fmt::format("parameter '{}' holds a NUL byte", entry.name));
    }
    if (param.form == Param::Form::kComposite) composites.emplace(text, entry.value);
    param.text = text;
    params.add(param);
  }
  return Params(params.packed());  // A copy has no spare capacity.
}

}  // namespace muster::native
