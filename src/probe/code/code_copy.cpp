#include "probe/code/code_copy.h"

#include <fcntl.h>
#include <sys/stat.h>

#include <fmt/core.h>

#include "base/digest.h"
#include "base/errors.h"
#include "base/strings.h"
#include "os/path.h"
#include "text/fields.h"

namespace muster {
namespace {

// A saved copy has the size of its index in this many digits, then the files' content, and then the
// index.
constexpr int64_t kDigits = 16;

}  // namespace

Listing CodeCopy::listing() const {
  Listing listing;
  for (const auto& [path, file] : files) {
    if (file.is_code) listing[os::relative_path(path, home)] = file.digest;
  }
  return listing;
}

std::string CodeCopy::save(const std::string& folder, std::string_view contents) const {
  std::string index;
  for (const std::string& root : roots)
    index += FieldWriter("root").text("path", os::relative_path(root, home)).line() + "\n";
  for (const auto& [path, file] : files) {
    FieldWriter fields("file");
    fields.text("path", os::relative_path(path, home)).integer("offset", file.offset);
    fields.integer("hold", static_cast<int>(file.hold)).integer("code", file.is_code);
    fields.integer("digest", file.digest).integer("size", file.status.size);
    fields.integer("modified", file.status.modified_ns).integer("inode", file.status.inode);
    index += fields.integer("executable", file.status.is_executable).line() + "\n";
  }
  std::string path = fmt::format("{}/{:016x}", folder, digest(index));
  if (os::exists(path)) return path;
  os::make_folders(folder);
  ::chmod(folder.c_str(), 0700);  // Code may hold a key.
  std::string whole = fmt::format("{:0{}}", index.size(), kDigits);
  whole.reserve(whole.size() + contents.size() + index.size());
  os::replace_file(path, whole.append(contents).append(index));
  return path;
}

CodeCopy CodeCopy::load(const std::string& path, const std::string& home) {
  const os::Fd saved = os::open_file(path, O_RDONLY);
  const int64_t end = os::size_of(saved.get());
  const int64_t size = parse_integer(os::read_at(saved.get(), 0, kDigits)).value_or(0);
  const std::string index =
      size > 0 && size < end ? os::read_at(saved.get(), end - size, size) : "";
  if (os::name_of(path) != fmt::format("{:016x}", digest(index)))
    throw FatalError(fmt::format("the copy of the code in '{}' is damaged", path));

  CodeCopy copy{home};
  for (const std::string_view line : split(index, '\n')) {
    const FieldReader fields(line);
    const std::string where = os::normal_path(os::join_path(home, fields.text("path")));
    if (fields.kind() == "root") copy.roots.push_back(where);
    if (fields.kind() != "file") continue;
    copy.files[where] = {.hold = fields.get<CodeFile::Hold>("hold"),
                         .is_code = fields.get<bool>("code"),
                         .digest = fields.get<uint64_t>("digest"),
                         .status = {.is_regular = true,
                                    .is_executable = fields.get<bool>("executable"),
                                    .size = fields.get<int64_t>("size"),
                                    .modified_ns = fields.get<int64_t>("modified"),
                                    .inode = fields.get<uint64_t>("inode")},
                         .offset = fields.get<int64_t>("offset")};
  }
  return copy;
}

std::string CodeCopy::content_of(int saved, const CodeFile& file) {
  return os::read_at(saved, kDigits + file.offset, file.status.size);
}

}  // namespace muster
