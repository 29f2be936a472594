#include "worker/supervisor/order.h"

#include "worker/supervisor/event_fields.h"

namespace muster {

void change_texts(Command& command, std::string (*change)(std::string)) {
  for (std::string& argument : command.argv) argument = change(std::move(argument));
  for (std::string& word : command.starter) word = change(std::move(word));
  for (auto& [name, value] : command.env) value = change(std::move(value));
  for (auto& [name, text] : command.files) text = change(std::move(text));
}

std::string encode(const Order& order) {
  FieldWriter fields("run");
  fields.integer("task", order.task);
  write_start(fields, order.start);
  fields.integer("attempt", order.attempt).integer("grace", order.grace.count());
  if (order.time_limit) fields.integer("time_limit", order.time_limit->count());
  if (order.stall_limit) fields.integer("stall_limit", order.stall_limit->count());
  if (order.saves) {
    fields.integer("save_signal", order.saves->signal).integer("save_code", order.saves->exit_code);
    fields.integer("save_grace", order.saves->grace.count());
  }
  fields.text("dir", order.dir).text("cwd", order.command.cwd);
  if (order.is_in_job) fields.integer("in_job", 1);
  if (order.threads != Threads::kUntouched)
    fields.integer("threads", static_cast<int>(order.threads));
  if (!order.relay.launcher.empty()) fields.text("launcher", order.relay.launcher);
  for (const std::string& word : order.relay.argv) fields.text("relay", word);
  for (const std::string& host : order.hosts) fields.text("host", host);
  for (const auto& [pattern, links] : order.followed)
    fields.text("followed", pattern).text("links", links);
  if (!order.code.home.empty()) {
    fields.text("home", order.code.home).text("code_copy", order.code.copy);
    fields.integer("code_use", static_cast<int>(order.code.use));
    fields.integer("has_needs", order.code.has_needs);
  }
  for (const std::string& argument : order.command.argv) fields.text("arg", argument);
  for (const std::string& word : order.command.starter) fields.text("starter", word);
  if (order.command.starter_makes_logs) fields.integer("starter_makes_logs", 1);
  if (order.command.is_job_script) fields.integer("job_script", 1);
  if (const Container& container = order.command.container; !container.image.empty()) {
    fields.text("image", container.image);
    for (const std::string& mount : container.mounts) fields.text("mount", mount);
  }
  for (const auto& [name, value] : order.command.env) {
    fields.text("variable", name).text("value", value);
  }
  for (const auto& [name, text] : order.command.files) fields.text("file", name).text("text", text);
  return fields.line();
}

Order decode_order(const FieldReader& fields) {
  Order order{.task = fields.get<TaskId>("task"),
              .start = read_start(fields),
              .attempt = fields.get<uint32_t>("attempt"),
              .command = {.argv = fields.texts("arg"),
                          .cwd = fields.text("cwd"),
                          .container = {fields.text("image"), fields.texts("mount")},
                          .starter = fields.texts("starter"),
                          .starter_makes_logs = fields.get<bool>("starter_makes_logs"),
                          .is_job_script = fields.get<bool>("job_script")},
              .dir = fields.text("dir"),
              .grace = Duration(fields.get<int64_t>("grace")),
              .is_in_job = fields.get<bool>("in_job"),
              .code = {fields.text("code_copy"), fields.text("home"),
                       fields.get<CodeUse>("code_use"), fields.get<bool>("has_needs")}};
  order.relay = {fields.text("launcher"), fields.texts("relay")};
  order.hosts = fields.texts("host");
  order.threads = fields.get<Threads>("threads");
  if (const auto limit = fields.integer("time_limit")) order.time_limit = Duration(*limit);
  if (const auto limit = fields.integer("stall_limit")) order.stall_limit = Duration(*limit);
  if (const auto grace = fields.integer("save_grace")) {
    order.saves = {fields.get<int>("save_signal"), Duration(*grace), fields.get<int>("save_code")};
  }
  std::vector<std::string> names = fields.texts("variable");
  std::vector<std::string> values = fields.texts("value");
  for (size_t i = 0; i < names.size() && i < values.size(); ++i) {
    order.command.env.emplace_back(std::move(names[i]), std::move(values[i]));
  }
  const std::vector<std::string> texts = fields.texts("text");
  for (std::string& name : fields.texts("file")) {
    auto& files = order.command.files;
    if (files.size() < texts.size()) files.emplace_back(std::move(name), texts[files.size()]);
  }
  const std::vector<std::string> links = fields.texts("links");
  for (std::string& pattern : fields.texts("followed")) {
    if (order.followed.size() < links.size())
      order.followed.push_back({std::move(pattern), links[order.followed.size()]});
  }
  return order;
}

}  // namespace muster
