#include "formats/htcondor/job_order.h"

#include <fnmatch.h>

#include <algorithm>
#include <array>
#include <map>

#include <fmt/core.h>

#include "base/strings.h"
#include "os/file.h"
#include "os/path.h"
#include "text/fields.h"

namespace muster::htcondor {
namespace {

using Texts = std::vector<std::string>;

void for_each_field(auto& order, const auto& visit) {
  visit("cluster", order.id.cluster);
  visit("process", order.id.process);
  visit("executable", order.executable);
  visit("folder", order.initial_folder);
  visit("input", order.input);
  visit("output", order.output);
  visit("error", order.error);
  visit("log", order.log);
  visit("getenv", order.inherited);
  visit("transfers", order.transfer.is_wanted);
  visit("takes_executable", order.transfer.takes_executable);
  visit("keeps_paths", order.transfer.keeps_paths);
  visit("survives_eviction", order.transfer.survives_eviction);
  visit("only_on_success", order.transfer.only_on_success);
  visit("in", order.transfer.inputs);
  visit("out", order.transfer.outputs);
  visit("checkpoint", order.transfer.checkpoints);
  visit("remap", order.transfer.remaps);
  visit("program", order.program);
  visit("variable", order.variables);
  visit("remote", order.is_remote);
  visit("source", order.sources);
  visit("ad", order.ad);
  visit("site", order.site);
}

// Each field is a list of texts, and each of those a word "NAME=TEXT".
Texts texts_of(int64_t number) { return {std::to_string(number)}; }
Texts texts_of(bool flag) { return flag ? Texts{"yes"} : Texts(); }
Texts texts_of(const std::string& text) { return text.empty() ? Texts() : Texts{text}; }
Texts texts_of(const Texts& texts) { return texts; }
Texts texts_of(const std::optional<Texts>& texts) {
  return texts && texts->empty() ? Texts{""} : texts.value_or(Texts());
}
Texts texts_of(const Variables& pairs) {
  Texts texts;
  for (const auto& [first, second] : pairs) texts.insert(texts.end(), {first, second});
  return texts;
}
Texts texts_of(const classad::Ad& ad) {
  Texts texts;
  for (const auto& [name, expression] : ad.attributes())
    texts.push_back(fmt::format("{}={}", name, expression->text()));
  return texts;
}

void fill(int64_t& number, const Texts& texts) {
  number = parse_integer(texts.front()).value_or(0);
}
void fill(bool& flag, const Texts&) { flag = true; }
void fill(std::string& text, const Texts& texts) { text = texts.front(); }
void fill(Texts& field, const Texts& texts) { field = texts; }
void fill(std::optional<Texts>& field, const Texts& texts) { std::erase(field.emplace(texts), ""); }
void fill(Variables& pairs, const Texts& texts) {
  for (size_t i = 0; i + 1 < texts.size(); i += 2) pairs.emplace_back(texts[i], texts[i + 1]);
}
void fill(classad::Ad& ad, const Texts& texts) {
  for (const std::string& text : texts)
    ad.update(classad::Ad::from_lines(replace_all(text, "\n", " ")));
}

std::string history_in(const std::string& task_folder) { return task_folder + "/.history"; }

}  // namespace

std::vector<std::string> encode(const JobOrder& order) {
  Texts words;
  for_each_field(order, [&](std::string_view name, const auto& field) {
    for (const std::string& text : texts_of(field))
      words.push_back(fmt::format("{}={}", name, text));
  });
  return words;
}

JobOrder decode_job_order(std::span<const std::string> words) {
  std::map<std::string, Texts> fields;
  for (const std::string& word : words)
    fields[word.substr(0, word.find('='))].push_back(word.substr(word.find('=') + 1));
  JobOrder order;
  for_each_field(order, [&](const char* name, auto& field) {
    if (const auto found = fields.find(name); found != fields.end()) fill(field, found->second);
  });
  return order;
}

bool is_inherited(const JobOrder& order, std::string_view variable) {
  const std::string name(variable);
  bool has_wishes = false;
  bool is_wished = false;
  for (const std::string& pattern : order.inherited) {
    const bool excludes = pattern.starts_with('!');
    const bool matches =
        ::fnmatch(pattern.c_str() + (excludes ? 1 : 0), name.c_str(), FNM_CASEFOLD) == 0;
    if (excludes && matches) return false;
    has_wishes |= !excludes;
    is_wished |= matches;
  }
  return is_wished || (!has_wishes && !order.inherited.empty());
}

bool is_musters(std::string_view variable) {
  constexpr auto kStarts = std::to_array<std::string_view>(
      {"MUSTER_", "CUDA_VISIBLE_DEVICES", "CUDA_DEVICE_ORDER", "PYTHONUNBUFFERED",
       "TF_FORCE_GPU_ALLOW_GROWTH", "XLA_PYTHON_CLIENT_PREALLOCATE", "TMPDIR", "SLURM_",
       "_CONDOR_"});
  return std::ranges::any_of(kStarts,
                             [&](std::string_view start) { return variable.starts_with(start); });
}

bool is_url(std::string_view path) {
  const size_t colon = path.find("://");
  return colon != std::string_view::npos && path.find('/') > colon;
}

bool can_download(std::string_view url) {
  return url.starts_with("http://") || url.starts_with("https://") || url.starts_with("ftp://");
}

std::optional<std::string> local_path(const JobOrder& order, std::string_view path) {
  constexpr std::string_view kFileScheme = "file://";
  if (path.starts_with(kFileScheme)) return std::string(path.substr(kFileScheme.size()));
  return is_url(path) ? std::nullopt : std::optional(os::join_path(order.initial_folder, path));
}

JobHistory JobHistory::load(const std::string& task_folder) {
  const std::string line = os::read_file(history_in(task_folder)).value_or("");
  const FieldReader fields(line);
  return {fields.get<int64_t>("starts"),      fields.get<int64_t>("completions"),
          fields.get<int64_t>("holds"),       fields.get<int64_t>("seconds"),
          fields.get<int64_t>("released_at"), fields.text("hold_reason")};
}

void JobHistory::save(const std::string& task_folder) const {
  FieldWriter fields("job");
  fields.integer("starts", starts).integer("completions", completions).integer("holds", holds);
  fields.integer("seconds", seconds_run)
      .integer("released_at", released_at)
      .text("hold_reason", hold_reason);
  os::write_file(history_in(task_folder), fields.line());
}

void JobHistory::forget(const std::string& task_folder) {
  os::remove_file(history_in(task_folder));
}

}  // namespace muster::htcondor
