#include "model/params.h"

#include <algorithm>

#include "base/secrets.h"
#include "base/strings.h"
#include "base/unicode.h"

namespace muster {
namespace {

constexpr size_t kLabelValueWidth = 40;
constexpr size_t kFolderValueBytes = 24;
constexpr size_t kFolderNameBytes = 72;

// Each parameter is packed as: form, role, this mark for each own dot, name, NUL, text, NUL.
constexpr char kDotMark = '\1';

Param take_param(std::string_view& packed) {
  const auto take_text = [&] {
    const std::string_view text = packed.substr(0, packed.find('\0'));
    packed.remove_prefix(std::min(text.size() + 1, packed.size()));
    return text;
  };
  const std::string_view head = take_text();
  const std::string_view text = take_text();
  if (head.size() < 2) return {};
  size_t start = 2;
  while (start < head.size() && head[start] == kDotMark) ++start;
  return {head.substr(start), text, Param::Form{head[0]}, Param::Role{head[1]},
          static_cast<uint8_t>(start - 2)};
}

// "model.name" stands for the whole of `model`, and "trial.lr" is clear enough as "lr".
std::string_view short_name(const Param& param) {
  const std::string_view root = param.root();
  std::string_view name = param.name;
  if (name != root && name.ends_with(".name")) name = name.substr(0, name.rfind('.'));
  return name == root ? root : name.substr(root.size() + 1);
}

void append_slug(std::string& out, std::string_view text) {
  for (const char c : text.substr(0, kFolderValueBytes)) {
    if (is_word_character(c) || c == '-' || (c == '.' && out.back() != '.')) {
      out += c;
    } else if (out.back() != '-') {
      out += '-';
    }
  }
}

}  // namespace

std::string_view Param::root() const {
  size_t end = name.find('.');
  for (int dot = 0; dot < own_dots && end != std::string_view::npos; ++dot)
    end = name.find('.', end + 1);
  return name.substr(0, end);
}

void Params::add(const Param& param) {
  packed_ += static_cast<char>(param.form);
  packed_ += static_cast<char>(param.role);
  packed_.append(param.own_dots, kDotMark).append(param.name) += '\0';
  packed_.append(param.text) += '\0';
}

std::vector<Param> Params::all() const {
  std::vector<Param> params;
  params.reserve(8);
  for (std::string_view rest = packed_; !rest.empty();) params.push_back(take_param(rest));
  return params;
}

std::optional<Param> Params::find(std::string_view name) const {
  for (std::string_view rest = packed_; !rest.empty();) {
    const Param param = take_param(rest);
    if (param.name == name) return param;
  }
  return std::nullopt;
}

Params Params::with_texts(std::string (*change)(std::string)) const {
  Params changed;
  for (Param param : all()) {
    const std::string text = change(std::string(param.text));
    param.text = text;
    changed.add(param);
  }
  return changed;
}

Key identity_of(std::string_view step, const Params& params) {
  std::vector<Param> sorted = params.all();
  std::ranges::sort(sorted, {}, &Param::name);
  std::string text(step);
  for (const Param& param : sorted) {
    if (!param.identifies()) continue;
    (text += '\0').append(param.name);
    (text += '\0').append(param.text);
  }
  return Key::of(text);
}

Key key_of(const Params& params) {
  Params identifying;
  for (const Param& param : params.all()) identifying.add({param.name, param.text});
  return identity_of("", identifying);
}

Params completed_params(const Params& stored, const Params& assumed) {
  const std::vector<Param> had = stored.all();
  Params completed = stored.with_texts(unmask_secrets);
  for (const Param& param : assumed.all()) {
    const auto is_it = [&](const Param& own) {
      return own.identifies() && own.root() == param.root();
    };
    if (std::ranges::none_of(had, is_it)) completed.add(param);
  }
  return completed;
}

std::string label_of(std::string_view step, const Params& params) {
  std::string label(step);
  for (const Param& param : params.all()) {
    if (param.role != Param::Role::kVaried) continue;
    (label += ' ').append(short_name(param)) += '=';
    label += ellipsize(printable(mask_secrets(std::string(param.text))), kLabelValueWidth);
  }
  return label;
}

std::string folder_for(TaskId id, std::string_view step, const Params& params) {
  std::string name = std::to_string(id);
  for (const Param& param : params.all()) {
    if (param.role != Param::Role::kVaried) continue;
    const size_t before = name.size();
    append_slug(name += '_', short_name(param));
    const bool is_file = param.form == Param::Form::kFile;
    const std::string text = mask_secrets(std::string(param.text));
    append_slug(name += '-', is_file ? text.substr(text.rfind('/') + 1) : text);
    while (name.back() == '-' || name.back() == '.') name.pop_back();
    if (name.size() > kFolderNameBytes) {
      name.resize(before);
      break;
    }
  }
  std::string folder(step);
  return (folder += '/') += name;
}

}  // namespace muster
