#include "places/cluster/protocol/mailbox.h"

#include <algorithm>

#include <fmt/core.h>

#include "os/file.h"
#include "places/cluster/protocol/sealed_file.h"
#include "text/records.h"
#include "worker/supervisor/event_fields.h"

namespace muster {
namespace {

FieldWriter about(std::string_view kind, Ticket ticket) {
  return FieldWriter(kind).integer("ticket", static_cast<int64_t>(ticket));
}

std::optional<int64_t> count_of_bytes(std::optional<Bytes> bytes) {
  return bytes ? std::optional(bytes->count) : std::nullopt;
}

std::optional<Bytes> bytes_in(const FieldReader& fields, std::string_view name) {
  const auto count = fields.integer(name);
  return count ? std::optional(Bytes{*count}) : std::nullopt;
}

std::optional<int> number_in(const FieldReader& fields, std::string_view name) {
  return fields.integer(name) ? std::optional(fields.get<int>(name)) : std::nullopt;
}

// A number that is out of range stands for the last value.
template <typename Enum>
Enum choice_in(const FieldReader& fields, std::string_view name, Enum last) {
  return static_cast<Enum>(std::min(fields.get<uint64_t>(name), static_cast<uint64_t>(last)));
}

std::string encode_card(const Card& card) {
  FieldWriter fields("card");
  fields.text("id", card.id).text("label", card.label).integer("slice", card.is_slice);
  fields.integer("exclusive", card.is_exclusive).integer("total", count_of_bytes(card.total));
  return fields.integer("display", card.display_memory.count).line();
}

Card decode_card(const FieldReader& fields) {
  const Bytes display{fields.get<int64_t>("display")};
  return {.id = fields.text("id"),
          .label = fields.text("label"),
          .is_slice = fields.get<bool>("slice"),
          .is_exclusive = fields.get<bool>("exclusive"),
          .total = bytes_in(fields, "total"),
          .outside_memory = display,
          .display_memory = display};
}

struct MailWriter {
  FieldWriter operator()(const mail::Terms& terms) const {
    FieldWriter fields("terms");
    fields.integer("idle", terms.idle.count()).integer("cpus", terms.cpus);
    if (terms.gpus.devices) fields.text("devices", *terms.gpus.devices);
    fields.integer("shares_cards", terms.gpus.ignores_strangers);
    fields.integer("wants_cards", terms.wants_cards);
    return fields.integer("memory", count_of_bytes(terms.memory));
  }
  FieldWriter operator()(const mail::Task& task) const {
    FieldWriter fields = about("task", task.ticket);
    fields.integer("priority", task.priority).integer("cpu_share", task.cpu_share);
    fields.integer("gpu_wish", static_cast<int>(task.gpu_wish)).integer("time", task.time.count());
    return fields.text("orders", encode(task.job_task));
  }
  FieldWriter operator()(const mail::Stop& stop) const {
    return about("stop", stop.ticket).integer("urgency", static_cast<int>(stop.urgency));
  }
  FieldWriter operator()(const mail::Rating& rating) const {
    return FieldWriter("rating")
        .text("card", rating.card)
        .integer("health", static_cast<int>(rating.health));
  }
  FieldWriter operator()(const mail::Dismissal&) const { return FieldWriter("dismissal"); }

  FieldWriter operator()(const mail::Offer& offer) const {
    FieldWriter fields("offer");
    fields.text("host", offer.host).integer("cpus", offer.cpus);
    fields.integer("memory", offer.memory.count).text("why_no_cards", offer.why_no_cards);
    for (const Card& card : offer.cards) fields.text("card", encode_card(card));
    return fields;
  }
  FieldWriter operator()(const mail::Lease& lease) const {
    return FieldWriter("lease")
        .integer("until", lease.until.time_since_epoch().count())
        .integer("length", lease.length.count());
  }
  FieldWriter operator()(const mail::News& news) const {
    if (const auto* returned = std::get_if<Returned>(&news.what)) {
      return about("return", news.ticket)
          .text("state", name_of(returned->state))
          .text("reason", returned->reason);
    }
    const auto* start = std::get_if<AttemptStarted>(&news.what);
    FieldWriter fields = about(start != nullptr ? "start" : "end", news.ticket);
    start != nullptr ? write_start(fields, *start)
                     : write_end(fields, std::get<AttemptEnded>(news.what));
    return fields;
  }
  FieldWriter operator()(const mail::Vacancy& vacancy) const {
    return about("vacancy", vacancy.ticket);
  }
  FieldWriter operator()(const GpuReport& report) const {
    return FieldWriter("profile")
        .integer("task", report.task)
        .integer("peak", report.seen.peak.count)
        .integer("load", report.seen.load);
  }
  FieldWriter operator()(const mail::Closing& closing) const {
    return FieldWriter("closing").integer("out_of_time", closing.is_out_of_time);
  }
  FieldWriter operator()(const mail::Farewell&) const { return FieldWriter("farewell"); }
};

std::optional<WorkerOrder> parse_order(const FieldReader& fields) {
  const std::string_view kind = fields.kind();
  const auto ticket = fields.get<Ticket>("ticket");
  if (kind == "dismissal") return mail::Dismissal();
  if (kind == "stop") return mail::Stop{ticket, choice_in(fields, "urgency", Urgency::kSave)};
  if (kind == "rating")
    return mail::Rating{fields.text("card"), choice_in(fields, "health", CardHealth::kSetAside)};
  if (kind == "terms") {
    GpuOptions gpus{.ignores_strangers = fields.get<bool>("shares_cards")};
    for (std::string& devices : fields.texts("devices")) gpus.devices = std::move(devices);
    return mail::Terms{Duration(fields.get<int64_t>("idle")), number_in(fields, "cpus"),
                       bytes_in(fields, "memory"), std::move(gpus),
                       fields.get<bool>("wants_cards")};
  }
  std::vector<JobTask> tasks = decode_job_tasks(fields.text("orders"));
  if (kind != "task" || tasks.empty()) return std::nullopt;
  return mail::Task{ticket,
                    std::move(tasks.front()),
                    fields.get<int>("priority"),
                    fields.get<int>("cpu_share"),
                    choice_in(fields, "gpu_wish", GpuWish::kInherited),
                    Duration(fields.get<int64_t>("time"))};
}

std::optional<WorkerReport> parse_report(const FieldReader& fields) {
  const std::string_view kind = fields.kind();
  const auto ticket = fields.get<Ticket>("ticket");
  if (kind == "start") return mail::News{ticket, read_start(fields)};
  if (kind == "end") return mail::News{ticket, read_end(fields)};
  if (kind == "return") {
    const State state = parse_state(fields.text("state")).value_or(State::kPending);
    return mail::News{ticket, Returned{state, fields.text("reason")}};
  }
  if (kind == "lease") {
    return mail::Lease{Timestamp(Duration(fields.get<int64_t>("until"))),
                       Duration(fields.get<int64_t>("length"))};
  }
  if (kind == "profile") {
    return GpuReport{fields.get<TaskId>("task"),
                     {{fields.get<int64_t>("peak")}, number_in(fields, "load")}};
  }
  if (kind == "vacancy") return mail::Vacancy{ticket};
  if (kind == "closing") return mail::Closing{fields.get<bool>("out_of_time")};
  if (kind == "farewell") return mail::Farewell();
  if (kind != "offer") return std::nullopt;
  mail::Offer offer{.host = fields.text("host"),
                    .cpus = fields.get<int>("cpus"),
                    .memory = {fields.get<int64_t>("memory")},
                    .why_no_cards = fields.text("why_no_cards")};
  for (const std::string& card : fields.texts("card"))
    offer.cards.push_back(decode_card(FieldReader(card)));
  return offer;
}

template <typename Mail>
std::optional<std::vector<Mail>> read_mail(const std::string& path, int64_t& offset,
                                           std::optional<Mail> (*parse)(const FieldReader&)) {
  std::vector<Mail> all;
  const bool is_there = read_sealed(path, offset, "runner", [&](const FieldReader& fields) {
    if (auto one = parse(fields)) all.push_back(std::move(*one));
  });
  return is_there ? std::optional(std::move(all)) : std::nullopt;
}

}  // namespace

Duration time_to_save(const SaveProtocol& saves, const mail::Lease& lease) {
  return std::min(saves.grace, lease.length / 3);
}

std::string workers_folder(const std::string& run_dir, const std::string& place) {
  return fmt::format("{}/workers-{}", jobs_folder(run_dir), place);
}

Mailbox::Mailbox(const std::string& folder, const std::string& batch, TaskId worker, bool syncs)
    : orders_(fmt::format("{}/{}.{}.orders", folder, batch, worker)),
      reports_(fmt::format("{}/{}.{}.reports", folder, batch, worker)),
      syncs_(syncs) {}

void Mailbox::create(const mail::Terms& terms) const {
  os::write_file(reports_, "");
  os::write_file(orders_, sealed(MailWriter()(terms)));
}

void Mailbox::remove() const {
  os::remove_file(orders_);
  os::remove_file(reports_);
}

void Mailbox::close_last_order() const {
  if (os::exists(orders_))
    append_sealed(orders_, sealed(FieldWriter("runner").integer("new", 1)), false);
}

void Mailbox::post(const WorkerOrder& order) {
  unsent_orders_ += sealed(std::visit(MailWriter(), order));
}

void Mailbox::post(const WorkerReport& report) {
  unsent_reports_ += sealed(std::visit(MailWriter(), report));
}

void Mailbox::send() {
  if (!unsent_orders_.empty()) append_sealed(orders_, unsent_orders_, false);
  unsent_orders_.clear();
  if (!unsent_reports_.empty()) append_sealed(reports_, unsent_reports_, syncs_);
  unsent_reports_.clear();
}

std::optional<std::vector<WorkerOrder>> Mailbox::read_orders() {
  return read_mail(orders_, orders_read_, parse_order);
}

std::optional<std::vector<WorkerReport>> Mailbox::read_reports() {
  return read_mail(reports_, reports_read_, parse_report);
}

}  // namespace muster
