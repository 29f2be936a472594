// JUBE's YAML form: `_` is an element's text, the names of its children are children, and other
// keys are attributes. One item may stand for a list.
#pragma once

#include <functional>
#include <string>

#include "formats/jube/element.h"
#include "text/yaml.h"

namespace muster::jube {

// Gives the document that `!include` names at `span`. The document must outlive the conversion.
using YamlLoader =
    std::function<const yaml::Node&(const std::string& file, const SourceSpan& span)>;

// Gives the root, "jube". Both throw InputError.
Element element_from_yaml(const yaml::Node& document, const YamlLoader& load);
// Only `include-path` and `selection`, which must be known before anything else can be included.
Element preamble_from_yaml(const yaml::Node& document, const YamlLoader& load);

// Whether the document is a JUBE definition rather than a campaign.
bool is_definition(const yaml::Node& document);

}  // namespace muster::jube
