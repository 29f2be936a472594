// Elements from and to XML. This is the only user of pugixml.
#pragma once

#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "formats/jube/element.h"

namespace muster::jube {

// As decode_source(), and also takes the Latin-1 that an XML declaration may announce.
std::shared_ptr<const SourceFile> decode_definition(std::string name, std::string_view bytes);

bool looks_like_xml(std::string_view text);

// Gives the root. Throws InputError.
Element parse_xml(const std::shared_ptr<const SourceFile>& file);

// For files in a run folder, which hold whatever bytes its tasks printed. Throws FatalError or
// InputError.
Element read_xml_file(const std::string& path);

inline constexpr std::string_view kXmlDeclaration = "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n";
void append_xml(std::string& out, const Element& element, size_t depth = 0);
std::string xml_document(const Element& root);

// What a path such as "step[@name='run']/do" or ".//pattern" finds below `root`. Throws Error.
std::vector<const Element*> find_by_path(const Element& root, std::string_view path);

}  // namespace muster::jube
