#include "formats/jube/attribute_reader.h"

#include "base/strings.h"
#include "model/campaign.h"

namespace muster::jube {

std::string AttributeReader::text() const { return std::string(trim(element_.text)); }

std::string AttributeReader::required(std::string_view name) const {
  std::string value = element_.get(name);
  if (value.empty()) {
    diagnostics_.error(element_.span, "'{}' needs the attribute '{}'", element_.name, name);
  }
  return value;
}

std::string AttributeReader::identifier() const {
  std::string name = required("name");
  if (!name.empty() && !is_identifier(name)) {
    diagnostics_.error(element_.span_of("name"), "'{}' cannot name a {}", name, element_.name)
        .hint("use letters, digits and '_', and do not start with a digit");
  }
  return name;
}

std::string AttributeReader::separator() const {
  const Attribute* separator = element_.find("separator");
  return separator != nullptr ? separator->value : ",";
}

Type AttributeReader::type() const {
  const std::string name = element_.get("type", "string");
  const Type type = parse_type(name);
  if (name != name_of(type) && name != "text" && name != "str") {
    diagnostics_.warning(element_.span_of("type"), "the type '{}' is taken for 'string'", name)
        .hint(suggest(name, {"string", "int", "float"}));
  }
  return type;
}

bool AttributeReader::flag(std::string_view name, bool otherwise) const {
  if (element_.find(name) == nullptr) return otherwise;
  const std::string value = to_lower(element_.get(name));
  if (value != "true" && value != "false") {
    diagnostics_.warning(element_.span_of(name), "'{}' is taken for 'false'", element_.get(name))
        .hint("write 'true' or 'false'");
  }
  return value == "true";
}

int AttributeReader::count(std::string_view name, int least, int otherwise) const {
  if (element_.find(name) == nullptr) return otherwise;
  const auto value = parse_integer(element_.get(name));
  if (value && *value >= least && *value <= kMaxTasks) return static_cast<int>(*value);
  diagnostics_
      .error(element_.span_of(name), "'{}' must be a whole number from {} to {}, and is '{}'", name,
             least, with_commas(kMaxTasks), element_.get(name))
      .hint("parameters are not filled in here");
  return otherwise;
}

size_t AttributeReader::choice(std::string_view name,
                               const std::vector<std::string>& choices) const {
  const std::string value = element_.get(name, choices.front());
  const size_t place = std::ranges::find(choices, value) - choices.begin();
  if (place < choices.size()) return place;
  diagnostics_.error(element_.span_of(name), "unknown {} '{}'", name, value)
      .hint(suggest(value, choices));
  return 0;
}

}  // namespace muster::jube
